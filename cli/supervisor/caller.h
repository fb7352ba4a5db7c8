// SPDX-License-Identifier: MIT
// Per-thread and per-process state of the programs whose calls have been trapped.
#ifndef BELAY_CALLER_H
#define BELAY_CALLER_H

#include "cli/supervisor/outcome.h"

struct process {
	struct author author;
	atomic_int last_refusal; // the errno that it was last told about
	atomic_bool unreadable;  // and logged as such
};

struct caller {
	pid_t tid;
	struct process *process;
	int proc;                // its directory in /proc
	struct pending *pending; // its previous call; caller_put stores the new value
};

// Finds or creates the state of thread `tid`, which is in system call `number`. Pair with
// caller_put.
int caller_get(struct caller *caller, const struct settings *settings, pid_t tid, int number);
void caller_put(struct caller *caller);

// Settles the pending calls that have returned, and forgets the threads that have ended.
void caller_sweep(void);
// Waits until some call is pending.
void caller_await_pending(void);

#endif
