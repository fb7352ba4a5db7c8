// SPDX-License-Identifier: MIT
// Replays entries backwards.
#ifndef BELAY_UNDO_UNDO_H
#define BELAY_UNDO_UNDO_H

#include "backends/trash/journal/selection.h"
#include "backends/trash/undo/repair.h"

// Undoes the steps of an ordered plan, which was read under catalog_lock and is not empty.
// A step that fails is reported and stays pending, as do the earlier steps at, above or below
// its path.
// Remote steps are left to the gate.
int undo(const struct plan *plan, const struct observer *observer, struct outcome *totals);

#endif
