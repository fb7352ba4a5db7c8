// SPDX-License-Identifier: MIT
// The timing of one call to a backend: progress reports, cancellation, and back-off between
// attempts. Functions that fail set call.fault.
#ifndef BELAY_BACKENDS_RETRY_H
#define BELAY_BACKENDS_RETRY_H

#include "backends/storage.h"

// No wait may be longer than this.
#define RETRY_TICK_MS 50

struct retry {
	struct storage_call call;
	int64_t moved; // bytes not yet reported
	int64_t next_report;
	bool cancelled;
	int64_t deadline; // of sys_uptime; with one, the work ends then and cannot be cancelled
};

// Starts zeroed.
struct retry_count {
	unsigned failures;
	unsigned stalls;
};

// Tells the caller of retry->moved now.
void retry_report(struct retry *retry);
// Does so if it is time. Fails if the work is cancelled or out of time.
int retry_tick(struct retry *retry);
// After a failure that may pass: returns true if another attempt is due, having waited longer than
// the last time, and for the `retry_after` seconds that the server asks, within reason.
bool retry_back_off(struct retry *retry, struct retry_count *retries, int64_t retry_after);
// Returns `result`. A success loses the fault of any attempt before it.
int retry_finish(struct retry *retry, int result);

#endif
