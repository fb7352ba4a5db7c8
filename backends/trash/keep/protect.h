// SPDX-License-Identifier: MIT
// Protected paths: belay's stores, settings and programs, which cannot be changed from inside a
// run. All paths are real and absolute.
#ifndef BELAY_PROTECT_H
#define BELAY_PROTECT_H

#include "backends/trash/keep/settings.h"

#include <sys/stat.h>

// Ends the names of the notes by which requests are approved.
#define PROTECTED_SUFFIX ".belay-note"

// Whether the path is protected, or inside a protected directory.
bool protect_covers(const struct settings *settings, const char *path);
// Whether the file is a protected one under any name, such as a hard link.
bool protect_has_inode(const struct settings *settings, const struct statx *status);
// Whether a protected path lies below this one, and would be moved with it.
bool protect_lies_below(const struct settings *settings, const char *path);
// Whether a new file of this name, in some directory, could be one that belay obeys, or lead to
// one. If not, a creation needs no check of its real path.
bool protect_watches_name(const struct settings *settings, const char *name);

#endif
