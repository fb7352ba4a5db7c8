// SPDX-License-Identifier: MIT
// Chooses the operations to undo, and puts their entries in the order to undo them.
#ifndef BELAY_JOURNAL_SELECTION_H
#define BELAY_JOURNAL_SELECTION_H

#include "backends/trash/trash.h"

int selection_add(struct plan *plan, uint64_t op);
// These pass over repairs: undoing a run twice must not redo the accident.
int selection_add_run(struct plan *plan, uint64_t run, uint64_t newest);
int selection_add_since(struct plan *plan, int64_t time);
// The newest operation that lost more than scratch, or failing that one that moved something.
int selection_add_latest(struct plan *plan);

// Folds the operations too.
int selection_order(struct plan *plan);
// Reads the same operations afresh, and orders them. A failure leaves no steps.
int selection_reload(struct plan *plan);

// The run that most recently destroyed anything, or 0.
int selection_last_run(const char *root, uint64_t *run);

#endif
