// SPDX-License-Identifier: MIT
// A /bin/sh on the server that waits to be told what to run.
//
// The login shell is given one fixed line, which sh, csh and fish all read alike. The script
// follows on standard input, once the shell has answered. So no quoting depends on the login shell,
// what its start-up files print is left out, the process is known before it does anything, and a
// connection that is lost until then has run nothing.
#ifndef BELAY_SSH_SHELL_H
#define BELAY_SSH_SHELL_H

#include "backends/ssh/task.h"

// Linux takes no longer argument.
#define SSH_LONGEST_SCRIPT (128 * 1024 - 1)

// On a failure of any of these, the connection is broken, which frees the channel.
int ssh_shell_open(struct ssh_task *task, LIBSSH2_CHANNEL **shell);
int ssh_shell_await(struct ssh_task *task, LIBSSH2_CHANNEL *shell, uint64_t *pid);
int ssh_shell_enter(struct ssh_task *task, LIBSSH2_CHANNEL *shell, const char *directory);
// The script leads a process group whose id is the shell's pid.
int ssh_shell_run(struct ssh_task *task, LIBSSH2_CHANNEL *shell, const char *script);
// The same, but by bash if the server has it.
int ssh_shell_run_in_bash(struct ssh_task *task, LIBSSH2_CHANNEL *shell, const char *script);

int ssh_channel_open(struct ssh_task *task, LIBSSH2_CHANNEL **channel);
// Gives the line to the login shell.
int ssh_channel_exec(struct ssh_task *task, LIBSSH2_CHANNEL *channel, const char *line);
int ssh_channel_send(struct ssh_task *task, LIBSSH2_CHANNEL *channel, const void *bytes,
		     size_t size);
// Returns 1 once it has exactly `size` bytes, 0 if the stream ends first, or -1.
int ssh_channel_receive(struct ssh_task *task, LIBSSH2_CHANNEL *channel, int stream, void *bytes,
			size_t size);
// Without waiting: whether the server has closed it, and all its output has been read.
bool ssh_channel_is_over(LIBSSH2_CHANNEL *channel);

#endif
