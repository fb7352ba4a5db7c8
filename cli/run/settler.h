// SPDX-License-Identifier: MIT
// Follows a run's journals, off the path of any call, and records what each change left behind as
// soon as its writer is done with the file. Also tells the step rules when commands end.
#ifndef BELAY_RUN_SETTLER_H
#define BELAY_RUN_SETTLER_H

#include "cli/context.h"

// Gives a new run its shared memory, and puts that in its settings. Inside a run that has one, it
// and the other functions here do nothing.
void settler_prepare(struct context *context);
// For `belay run`. In the command's process, before its exec:
void settler_enter(void);
// In the reaper, where it starts a thread:
void settler_start(void);
// In the reaper: settles all that is pending.
void settler_flush(void);
// The same for the last time, just before it exits.
void settler_leave(void);
// How many entries the run has written, as far as it has read.
uint64_t settler_entries_seen(void);

// For a run without a reaper: starts a daemon that does the same until `owner` ends.
void settler_detach(pid_t owner);

#endif
