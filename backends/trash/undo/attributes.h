// SPDX-License-Identifier: MIT
// A directory's metadata, at the repair's place. The attributes that it loses go to the trash.
#ifndef BELAY_UNDO_ATTRIBUTES_H
#define BELAY_UNDO_ATTRIBUTES_H

#include "backends/trash/undo/repair.h"

// Gives it the owner, mode, times and extended attributes of another directory.
int attributes_copy(struct repair *repair, int dirfd, const char *name, const struct statx *status);
// Gives a file or a directory the attributes that it had before an ALTER.
int attributes_revert(struct repair *repair, const struct kept *kept);

#endif
