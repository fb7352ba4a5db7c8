// SPDX-License-Identifier: MIT
// Catches the system calls that bypass libc, by seccomp user notification. The supervisor
// only links and copies. The kernel then runs the call with the caller's own rights.
//
// If the supervisor dies, the kernel fails every trapped call with ENOSYS: nothing gets past it.
#ifndef BELAY_SUPERVISOR_H
#define BELAY_SUPERVISOR_H

#include "backends/trash/keep/settings.h"

// In the command's process: puts it under the supervisor at the other end of `channel`. If that
// cannot be done, returns -1 and leaves the process as it was.
int supervisor_attach(const struct settings *settings, int channel);

// In an ancestor of the command, with signals blocked: serves from threads of its own. Takes over
// `channel`.
void supervisor_start(const struct settings *settings, int channel);
// Cancels the records of calls that failed in the kernel.
void supervisor_settle(void);

// Whether this process is under a supervisor that is still alive.
bool supervisor_answers(void);

#endif
