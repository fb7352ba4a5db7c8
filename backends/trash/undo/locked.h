// SPDX-License-Identifier: MIT
// Where a span has taken away the right to enter a directory, the plan borrows that right, so that
// it can see what has happened below since.
#ifndef BELAY_UNDO_LOCKED_H
#define BELAY_UNDO_LOCKED_H

#include "backends/trash/undo/planner.h"

void locked_open(struct plan *plan);
// The mode that a directory has for everyone else.
uint64_t locked_true_mode(const struct plan *plan, uint32_t node, uint64_t mode);
void locked_close(struct plan *plan);

#endif
