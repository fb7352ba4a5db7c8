// SPDX-License-Identifier: MIT
// seccomp does not report a call's result, so the supervisor infers it from the files afterwards.
#ifndef BELAY_OUTCOME_H
#define BELAY_OUTCOME_H

#include "backends/trash/keep/call.h"

// A call that has been recorded, and may yet fail.
struct pending;

// Takes over `keep`, whose places are still open, and frees it when the time comes. NULL if there
// is nothing to check later.
struct pending *pending_new(struct keep *keep, const struct call *call);
// Only once the call has surely returned: cancels its entries if it changed nothing.
void pending_settle(struct pending *pending);
// Takes the call to have happened.
void pending_drop(struct pending *pending);

#endif
