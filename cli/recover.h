// SPDX-License-Identifier: MIT
// Undo and restore for every front end: the local part by the trash, then the remote part through
// the gate, with one outcome. The store's lock is not held while the gate waits for the user.
#ifndef BELAY_RECOVER_H
#define BELAY_RECOVER_H

#include "backends/trash/trash.h"
#include "policy/client/client.h"

#include <pthread.h>

// Starts zeroed from `flags` on, and ends with recover_clear.
struct recovery {
	const struct settings *settings;
	struct observer observer;
	struct call_to_gate gate; // how to ask it; the method and its arguments are set here
	// Unless NULL, holds the connection to the gate while it is open, for client_cancel.
	_Atomic(struct client *) *client;
	pthread_mutex_t *client_lock; // guards that, if another thread cancels
	enum plan_flags flags;        // those of the plan
	// The results. Conflicts and what cannot come back count among the outcome's problems.
	struct outcome outcome;
	uint64_t conflicts, effects;
	struct fault fault;
	bool gate_failed;    // the local part is done, and `fault` is the gate's
	cJSON *remote_state; // the gate's latest answer, or NULL
};

// These return -1 if the work could not be finished. Single paths go to the observer.
int recover_undo(struct recovery *recovery, struct plan *plan);
int recover_version(struct recovery *recovery, const struct versions *versions, const char *to);
// Reports and counts what an undo would leave as it is, and changes nothing.
int recover_preview(struct recovery *recovery, struct plan *plan);

// Has the gate plan the remote part, if there is one, without changing anything.
int recover_ask_gate(struct recovery *recovery, struct plan *plan);
// As plan_each_change, but with the remote changes as the gate has last seen them.
int recover_each_change(const struct recovery *recovery, struct plan *plan, change_visit *visit,
			void *context);
// Whether the undo takes this change back.
bool recover_reverses(const struct recovery *recovery, const struct change *change);

void recover_clear(struct recovery *recovery);

#endif
