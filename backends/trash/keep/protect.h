// SPDX-License-Identifier: MIT
// belay must survive the accident that it is there to undo: its stores, its settings and its own
// files cannot be changed from inside a run. All paths are real and absolute.
#ifndef BELAY_PROTECT_H
#define BELAY_PROTECT_H

#include "backends/trash/keep/settings.h"

#include <sys/stat.h>

// Ends the names of the notes by which requests are approved.
#define PROTECTED_SUFFIX ".belay-note"

// Whether the path is one of them, or inside one.
bool protect_covers(const struct settings *settings, const char *path);
// Whether the file is one of them under any name, as a hard link is.
bool protect_has_inode(const struct settings *settings, const struct statx *status);
// Whether one of them lies below the path, and would be moved with it.
bool protect_lies_below(const struct settings *settings, const char *path);
// Whether a new file of this name, in some folder, could be one that belay obeys, or lead to one.
// It spares nearly every creation the search for its real path.
bool protect_watches_name(const struct settings *settings, const char *name);

#endif
