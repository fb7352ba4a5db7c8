// SPDX-License-Identifier: MIT
// The socket and the key exchange. The host key is not checked here.
#ifndef BELAY_SSH_TRANSPORT_H
#define BELAY_SSH_TRANSPORT_H

#include "backends/ssh/task.h"

#define SSH_NOTHING_IN_COMMON 1

// Hangs up, connects, and exchanges keys, accepting a host key of the algorithms listed. Returns 0,
// -1, or SSH_NOTHING_IN_COMMON with the fault set.
int ssh_dial(struct ssh_task *task, const char *host_key_algorithms);

#endif
