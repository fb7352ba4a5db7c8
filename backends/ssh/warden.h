// SPDX-License-Identifier: MIT
// Ends commands. libssh2 1.10 cannot send a signal, and sshd lets a command outlive its connection.
// So each connection keeps a second shell, which is told of a command before that starts, and ends
// it when asked to, or when the connection is lost.
#ifndef BELAY_SSH_WARDEN_H
#define BELAY_SSH_WARDEN_H

#include "backends/ssh/client.h"

// Does nothing if it is there.
int ssh_warden_start(struct ssh_task *task);
// Starts it too. One of the next two must follow, unless the connection breaks.
int ssh_warden_watch(struct ssh_task *task, uint64_t group);
int ssh_warden_spare(struct ssh_task *task);
// TERM, and after two seconds KILL. Returns when that is done.
int ssh_warden_end(struct ssh_task *task, uint64_t group);

// Takes in what the server has sent on any channel, without waiting. False if there is no warden.
bool ssh_warden_is_there(struct ssh_client *client);

#endif
