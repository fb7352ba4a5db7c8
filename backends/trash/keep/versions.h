// SPDX-License-Identifier: MIT
// A cache from a file's version to the blob that holds it, so that no version is copied twice. All
// processes share the table, which is a file in the home store.
#ifndef BELAY_VERSIONS_H
#define BELAY_VERSIONS_H

#include "backends/trash/keep/record.h"

#include <sys/stat.h>

struct version {
	uint64_t op;
	uint64_t entry;
};

enum version_match {
	VERSION_UNKNOWN,
	VERSION_EARLIER, // the file was overwritten before, and has changed since
	VERSION_SAME,
};

enum version_match versions_lookup(const char *root, const struct statx *status,
				   struct version *found);
void versions_note(const char *root, const struct statx *status, const struct entry *entry,
		   uint64_t op);

#endif
