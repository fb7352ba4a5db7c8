// SPDX-License-Identifier: MIT
// Chooses between a link and a copy for a file that is about to be removed or overwritten.
#ifndef BELAY_PRESERVE_H
#define BELAY_PRESERVE_H

#include "backends/trash/keep/keep.h"

// All open the file, and closing it drops this process's record locks on it: a process that
// holds any must call them through in_child.

// Call before a name is removed. `flags` are added to the entry. EPERM: the file can be neither
// linked nor read, but keep_by_moving may still do.
int preserve_name(struct keep *keep, struct place *place, uint64_t flags);

enum preserve_mode {
	PRESERVE_PER_STEP,   // a large file that this step has kept already is not kept again
	PRESERVE_TRUNCATING, // likewise, and this thread is about to empty the file by its name
};

// Call before a file's bytes are changed. A file that is over max_copy, or never holds still, is
// recorded as lost, which is a success.
int preserve_bytes(struct keep *keep, struct place *place, enum preserve_mode mode);
// Call before extended attributes are changed.
int preserve_attributes(struct keep *keep, const struct place *place);

#endif
