// SPDX-License-Identifier: MIT
// Reverses one entry. Doing so twice does no harm, so an undo that was killed is simply run again.
#ifndef BELAY_UNDO_REVERSE_H
#define BELAY_UNDO_REVERSE_H

#include "backends/trash/undo/repair.h"

// `path` and `detail` stand for the entry's own, since a directory above them may have moved.
// ENOENT: the file or its blob is gone.
int reverse_entry(struct repair *repair, const struct kept *kept, const char *path,
		  const char *detail);

#endif
