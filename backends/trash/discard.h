// SPDX-License-Identifier: MIT
// Moves a whole tree to the trash with one rename.
#ifndef BELAY_DISCARD_H
#define BELAY_DISCARD_H

#include "backends/trash/keep/keep.h"

enum discard_check {
	CHECK_NOTHING = 0,
	CHECK_REMOVABLE = 1 << 0, // only if each unlink and rmdir would succeed, and be kept
	CHECK_WRITABLE = 1 << 1,  // and only if nothing in it is write-protected
};

// Records the directory at `place` as removed, with all that is in it. A failure changes nothing.
// EBUSY: it holds a mount point or a store, or, given any check, is better removed file by file.
int discard_tree(struct keep *keep, const struct place *place, enum discard_check checks);

#endif
