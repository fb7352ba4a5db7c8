// SPDX-License-Identifier: MIT
#ifndef BELAY_SSH_RSYNC_H
#define BELAY_SSH_RSYNC_H

#include "common/fault.h"

// If `command` is what an rsync, the parent process, sends to start its other half: fails with
// DENIED and the scp that makes the same copy. Otherwise returns 0, and leaves it to the gate.
int rsync_refuse(const char *command, struct fault *fault);

#endif
