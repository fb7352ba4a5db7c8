// SPDX-License-Identifier: MIT
// Keeps old copies of hidden files in the trash, in a process that serves an agent.
#ifndef BELAY_JOURNAL_WITHHOLD_H
#define BELAY_JOURNAL_WITHHOLD_H

#include "backends/trash/journal/kept.h"
#include "backends/trash/keep/settings.h"

#include <errno.h>

// The errno of blob_find for what is withheld.
#define BLOB_WITHHELD EKEYREVOKED

// Until this is called nothing is withheld. The settings must outlive their use.
void withhold_begin(const struct settings *settings);

// Whether an entry, or the part `inside` its tree, was a hidden file or holds one, also under a
// name that an earlier run moved it to.
bool withhold_entry(const char *root, const struct kept *kept, const char *inside);
// Whether a file that was kept at `time` is a copy of a hidden one, or assigns a secret variable,
// as a .env or ~/.bashrc may have done before the user moved the keys. It is now `name` in `dirfd`.
bool withhold_contents(int64_t time, const char *old_name, int dirfd, const char *name);
// Whether a tree from the entry's blob, now `name` in `dirfd`, is such a file or may hold one.
bool withhold_within(const struct kept *kept, int dirfd, const char *name);
// Whether this run itself removed the entry, which it could not have done with a hidden file.
bool withhold_is_own(const struct kept *kept);
// Whether an open file is a hidden one.
bool withhold_file(int fd);

#endif
