// SPDX-License-Identifier: MIT
// Writes old bytes back into the file itself, so that its other names and whoever has it open get
// them too.
#ifndef BELAY_UNDO_REWRITE_H
#define BELAY_UNDO_REWRITE_H

#include "backends/trash/undo/repair.h"

// Returns 1 if the blob has been dealt with, 0 if it is to take the file's place instead, or -1.
int rewrite_file(struct repair *repair, const struct kept *kept, const struct blob *blob,
		 const char *path);
// For an OVERWRITE that is stored as changed blocks, where there is no room to copy it out: writes
// the blocks that differ into the file. ENOSPC: the file is no longer the one that was overwritten.
int rewrite_blocks(struct repair *repair, const struct kept *kept, const char *path);
// Cuts what has been appended since the entry off the file at the repair's place.
int rewrite_cut(struct repair *repair, const struct entry *entry);
// Replaces the file at `path` with one of the same mode that has these bytes.
int rewrite_with(struct repair *repair, const char *path, const char *bytes, size_t size);

#endif
