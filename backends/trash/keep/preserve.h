// SPDX-License-Identifier: MIT
// Chooses between a link and a copy for a file that is about to be removed or overwritten.
#ifndef BELAY_PRESERVE_H
#define BELAY_PRESERVE_H

#include "backends/trash/keep/keep.h"

// All open the file, and closing it drops this process's record locks on it: a process that
// holds any must call them through in_child.

// Call before a name is removed. `flags` are added to the entry. EPERM: it can be neither linked
// nor read, but keep_by_moving may still do.
int preserve_name(struct keep *keep, const struct place *place, uint64_t flags);
// Call before a file's bytes are changed. A file over max_copy is recorded as lost, which is a
// success.
int preserve_bytes(struct keep *keep, const struct place *place);

// Call before extended attributes are changed.
int preserve_attributes(struct keep *keep, const struct place *place);

// Whether some process has the file open, and so would notice a link or change the kept bytes.
bool preserve_is_open(int dirfd, const char *name, const struct statx *status);

#endif
