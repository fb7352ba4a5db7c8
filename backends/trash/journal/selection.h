// SPDX-License-Identifier: MIT
// Chooses the operations to undo, and puts their entries in the order to undo them.
#ifndef BELAY_JOURNAL_SELECTION_H
#define BELAY_JOURNAL_SELECTION_H

#include "backends/trash/journal/operation.h"

// Starts zeroed, but for the root.
struct selection {
	const char *root;
	int64_t since; // entries before this time are left out
	struct operation **operations;
	size_t count;
	// Set by selection_order: what is undoable, newest first.
	struct kept **steps;
	size_t step_count;
};

void selection_clear(struct selection *selection);

int selection_add(struct selection *selection, uint64_t op);
// These pass over repairs: undoing a run twice must not redo the accident.
int selection_add_run(struct selection *selection, uint64_t run);
int selection_add_since(struct selection *selection, int64_t time);
// The newest operation that lost more than scratch, or failing that one that moved something.
int selection_add_latest(struct selection *selection);

// Folds the operations too.
int selection_order(struct selection *selection);
// Reads the same operations afresh, and orders them. A failure leaves no steps.
int selection_reload(struct selection *selection);

// The run that most recently destroyed anything, or 0.
int selection_last_run(const char *root, uint64_t *run);

#endif
