// SPDX-License-Identifier: MIT
// Background upkeep for as long as a run lasts: starts the gc passes that are due, each in a
// process of its own, and exports removals to the desktop's trash. It prints nothing, holds none of
// the caller's descriptors, and is never on a guarded call's path.
#ifndef BELAY_RUN_JANITOR_H
#define BELAY_RUN_JANITOR_H

#include "cli/context.h"

#include <sys/types.h>

// For `belay run`. Before the launch:
void janitor_prepare(const struct context *context);
// In the reaper, where it works in a thread:
void janitor_start(void);
// When the command has ended, and again when all that it started has. A pass over a small trash
// is waited for, briefly; any other goes on detached.
void janitor_finish(void);
void janitor_leave(void);

// For a run that has no reaper: starts a process that does the same until `owner` ends, unless
// `owner` has one already.
void janitor_detach(const struct context *context, pid_t owner);

#endif
