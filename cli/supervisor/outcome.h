// SPDX-License-Identifier: MIT
// seccomp does not report a call's result, so the supervisor infers it from the files afterwards.
#ifndef BELAY_OUTCOME_H
#define BELAY_OUTCOME_H

#include "backends/trash/keep/call.h"

#include <pthread.h>

// A removal or a rename that has been recorded, and may yet fail.
struct pending;

// Takes over `keep`, whose places are still open, and frees it when the time comes. NULL if there
// is nothing to check later.
struct pending *pending_new(struct keep *keep, const struct call *call);
// Only once the call has surely returned: cancels its entries if it changed nothing.
void pending_settle(struct pending *pending);
// Takes the call to have happened.
void pending_drop(struct pending *pending);

// The files that a process has been let create, and that have not been seen yet.
struct creations {
	pthread_mutex_t lock;
	struct creation *items;
	size_t count;
};

// Takes over `path`, by which the supervisor can find the file. An open directory would do too, but
// would keep its volume from being unmounted.
void creations_expect(struct creations *creations, pid_t tid, char *path);
// Notes as fresh those that have appeared. Thread `tid` is making its next call.
void creations_confirm(struct creations *creations, pid_t pid, pid_t tid);
void creations_clear(struct creations *creations);

#endif
