// SPDX-License-Identifier: MIT
// Host key verification. A server shows one key per connection, and a fingerprint does not give
// the key's type, so each type is asked for in turn.
#ifndef BELAY_SSH_HOSTKEY_H
#define BELAY_SSH_HOSTKEY_H

#include "backends/ssh/task.h"

// Connects, and succeeds only once the server has proved that it holds a pinned key.
int ssh_reach_pinned(struct ssh_task *task);

#endif
