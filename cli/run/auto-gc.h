// SPDX-License-Identifier: MIT
// For as long as a run lasts, starts gc in a process of its own whenever it is due, and exports
// removals to the desktop's trash. It prints nothing, holds none of the caller's descriptors, and
// is never on a guarded call's path.
#ifndef BELAY_RUN_AUTO_GC_H
#define BELAY_RUN_AUTO_GC_H

#include "cli/context.h"

#include <sys/types.h>

// For `belay run`. Before the launch:
void auto_gc_prepare(const struct context *context);
// In the reaper, where it starts a thread:
void auto_gc_start(void);
// When the command has ended. Waits briefly for the gc of a small trash.
void auto_gc_finish(void);
// When all that the command started has ended. A gc that is due goes on detached.
void auto_gc_leave(void);

// For a run without a reaper: starts a daemon that does the same until `owner` ends, unless
// `owner` has one already.
void auto_gc_detach(const struct context *context, pid_t owner);

#endif
