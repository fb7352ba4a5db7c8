// SPDX-License-Identifier: MIT
// Applies a plan.
#ifndef BELAY_UNDO_UNDO_H
#define BELAY_UNDO_UNDO_H

#include "backends/trash/undo/repair.h"

// The plan was refreshed under catalog_lock, and has local entries. An entry that fails is reported
// and stays pending, as do the earlier ones at, above or below its path. Remote entries are left to
// the gate.
int undo(struct plan *plan, const struct observer *observer, struct outcome *outcome);
// The same for a plan whose selection has `undos`.
int undo_with_undos(struct plan *plan, const struct observer *observer, struct outcome *outcome);

#endif
