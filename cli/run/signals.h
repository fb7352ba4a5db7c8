// SPDX-License-Identifier: MIT
// For a process that blocks every signal.
#ifndef BELAY_RUN_SIGNALS_H
#define BELAY_RUN_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

// Instead of a signal's number.
#define ANY_SIGNAL 0

bool signal_is_pending(int number);
// The stop signals that can be blocked: all but SIGSTOP.
bool signal_is_stop(int number);
bool signal_stop_is_pending(void);
// Takes one pending signal, without waiting. `info` may be NULL.
bool signal_take(int number, siginfo_t *info);
// Unblocks briefly, to let a pending signal have its default effect.
void signal_deliver(int number);
// A descriptor that polls as readable while the signal is pending in the process that polls.
int signal_watch(int number);

#endif
