// SPDX-License-Identifier: MIT
#ifndef BELAY_SSH_LOGIN_H
#define BELAY_SSH_LOGIN_H

#include "backends/ssh/task.h"

// Connects, checks the host key and logs in, unless the connection is still up.
int ssh_connect(struct ssh_task *task);

#endif
