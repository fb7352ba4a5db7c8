// SPDX-License-Identifier: MIT
// The timing of one call to a backend: reports of progress, cancelling, and the pauses between
// attempts. Functions that fail set call.fault.
#ifndef BELAY_BACKENDS_RETRY_H
#define BELAY_BACKENDS_RETRY_H

#include "backends/storage.h"

// No wait may be longer than this.
#define PACE_TICK_MS 50

struct pace {
	struct storage_call call;
	int64_t moved; // bytes not yet reported
	int64_t next_report;
	bool cancelled;
	int64_t deadline; // of sys_uptime; with one, the work ends then and cannot be cancelled
};

// Starts zeroed.
struct retries {
	unsigned failures;
	unsigned stalls;
};

// Tells the caller of pace->moved now.
void pace_report(struct pace *pace);
// Does so if it is time. Fails if the work is cancelled or out of time.
int pace_tick(struct pace *pace);
// After a failure that may pass: returns true if another attempt is due, having waited longer than
// the last time, and for the `retry_after` seconds that the server asks, within reason.
bool pace_back_off(struct pace *pace, struct retries *retries, int64_t retry_after);
// Returns `result`. A success loses the fault of any attempt before it.
int pace_finish(struct pace *pace, int result);

#endif
