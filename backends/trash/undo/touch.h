// SPDX-License-Identifier: MIT
// A reverted source gets the current time, so that make and cargo build it again.
#ifndef BELAY_UNDO_TOUCH_H
#define BELAY_UNDO_TOUCH_H

#include "backends/trash/undo/planner.h"

// Whether the node's undo gives other bytes to the path at which the span left it.
bool touch_is_due(const struct plan *plan, uint32_t node);
// After the undo, for whatever has that path now.
void touch_successor(const struct plan *plan, uint32_t node, const char *path);

#endif
