// SPDX-License-Identifier: MIT
// Undo and restore for every front end: the local part by the trash, then the remote part through
// the gate, with one outcome. The store's lock is not held while the gate waits for the user.
#ifndef BELAY_RECOVER_H
#define BELAY_RECOVER_H

#include "backends/trash/trash.h"
#include "policy/client/client.h"

struct recovery {
	const struct settings *settings;
	struct observer observer;
	struct call_to_gate gate; // how to ask it; the method and its arguments are set here
	// Unless NULL, holds the connection to the gate while it is open, for client_cancel.
	_Atomic(struct client *) *client;
	// The results.
	struct outcome outcome;
	struct fault fault;
	bool gate_failed; // the local part is done, and `fault` is the gate's
};

// Both return -1 if the work could not be finished. Single paths that failed are in the outcome.
int recover_undo(struct recovery *recovery, struct plan *plan);
int recover_version(struct recovery *recovery, const struct versions *versions, const char *to);

#endif
