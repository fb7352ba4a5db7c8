// SPDX-License-Identifier: MIT
// A file that is as it was before the span after all is neither a change nor a conflict.
#ifndef BELAY_UNDO_SAMENESS_H
#define BELAY_UNDO_SAMENESS_H

#include "backends/trash/undo/planner.h"

// For a CHANGE_MODIFIED, once it and its replacement have been checked against the disk.
void sameness_check(struct plan *plan, uint32_t node);
// Whether `path` has each extended attribute of a file or directory in the trash.
bool sameness_has_attributes(int dirfd, const char *name, const char *path);

#endif
