// SPDX-License-Identifier: MIT
// Ends commands. libssh2 1.10 cannot send a signal, and sshd lets a command outlive its connection.
// So each connection keeps a second shell, the watchdog. It is given each command's process group
// before the command starts, and kills that group on request or when the connection is lost.
#ifndef BELAY_SSH_WATCHDOG_H
#define BELAY_SSH_WATCHDOG_H

#include "backends/ssh/task.h"

// Does nothing if the watchdog is running.
int ssh_watchdog_start(struct ssh_task *task);
// Starts the watchdog if need be. One of the next two must follow, unless the connection breaks.
int ssh_watchdog_watch(struct ssh_task *task, uint64_t group);
int ssh_watchdog_release(struct ssh_task *task);
// TERM, and after two seconds KILL. Returns when that is done.
int ssh_watchdog_kill(struct ssh_task *task, uint64_t group);

// Takes in what the server has sent on any channel, without waiting. False if there is no watchdog.
bool ssh_watchdog_is_alive(struct ssh_client *client);

#endif
