// SPDX-License-Identifier: MIT
// Whether the name that something is to go back to will be free when its turn comes.
#ifndef BELAY_UNDO_SLOTS_H
#define BELAY_UNDO_SLOTS_H

#include "backends/trash/undo/planner.h"

// For an event that took its node away from a name. What the span has put there since becomes a
// dependency, and anything else a conflict.
void slots_check(struct plan *plan, uint32_t event);
// False if a file or a link has taken the place of a directory above the node.
bool slots_has_real_parents(struct plan *plan, uint32_t node);
// Whether the node's last event is a move that never happened, or has been reversed.
bool slots_is_unmoved(struct plan *plan, uint32_t node);
// Once the obstacles are known: a new directory that stays takes the place of the removed one.
void slots_reuse_remade(struct plan *plan);

#endif
