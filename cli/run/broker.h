// SPDX-License-Identifier: MIT
// Credentials stay outside a run: its command loses the variables that the policy refers to, and
// reaches the gate through a broker that alone still has them.
#ifndef BELAY_RUN_BROKER_H
#define BELAY_RUN_BROKER_H

#include "cli/context.h"

// If the policy has a remote section and the run no broker yet, starts one, and puts it in the
// run's settings. Then takes the credentials out of this process. Reports its own errors. The
// broker lasts as long as the process `owner`.
void broker_start(struct context *context, pid_t owner);
// In the reaper: keeps the broker for as long as this process lives.
void broker_hold(const struct settings *settings);

#endif
