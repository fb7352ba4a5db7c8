// SPDX-License-Identifier: MIT
// Guards a call made by this process: keeps what the call would destroy, then makes the call.
#ifndef BELAY_GUARD_H
#define BELAY_GUARD_H

#include "backends/trash/keep/call.h"

// As an action's number: only keep. The call is made later, where no hook can reach it.
#define GUARD_NO_CALL (-1)

// The call as the kernel is to get it.
struct guard_action {
	long number;
	long args[5];
	// If set, makes the call instead, so that libraries preloaded after ours still see it. It
	// cannot carry a mark, so under the supervisor it is passed over.
	long (*through_libc)(const long args[5]);
};

// Returns what the call does, and leaves errno alone on success. If something cannot be kept the
// call is not made: it fails with the cause, and one line on standard error says what to do.
long guard_call(struct call *call, const struct guard_action *action);

// Whether this process runs under the supervisor's filter.
bool guard_is_supervised(void);
// Whether this process may call the keep path itself, rather than through guard_call.
bool guard_is_unhindered(const struct settings *settings);

// Makes a marked call that is a cancellation point, as libc's open and connect are: they may wait
// for ever.
long guard_call_cancellably(long number, const long args[5]);

#endif
