// SPDX-License-Identifier: MIT
// A redo is the undo of an undo, and so puts in the trash the very files that the undo took out.
// Giving those back to their first entries makes the steps stand again, each to be undone as if
// nothing had happened. Where that cannot be done for all, the redo's own entries stand for them.
#ifndef BELAY_UNDO_REDO_H
#define BELAY_UNDO_REDO_H

#include "backends/trash/undo/repair.h"

// After `repair` has undone these operations. Does nothing unless one is an undo, now wholly
// undone.
void redo_reinstate(struct repair *repair, const struct ids *operations);

#endif
