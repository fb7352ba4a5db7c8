// SPDX-License-Identifier: MIT
// Work is lost if its bytes are now neither on disk nor in git. In doubt, it is lost.
#ifndef BELAY_UNDO_LOST_H
#define BELAY_UNDO_LOST_H

#include "backends/trash/undo/plan.h"

// Marks those of the plan's changes that are lost work.
void lost_mark(struct plan *plan);

// Remembers what git has, from one plan to the next.
struct loss_search;
struct loss_search *loss_search_new(void);
void loss_search_free(struct loss_search *search);
// Whether a version that was staged before the plan's span is lost.
bool lost_has_staged(struct plan *plan, struct loss_search *search);

#endif
