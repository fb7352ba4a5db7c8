// SPDX-License-Identifier: MIT
// An SSH connection (client), and one call's work on it (task). The lowest module of backends/ssh.
//
// The session never blocks on reading, so that a wait can be cancelled. A libssh2 call cannot be
// left half done, so abandoning one breaks the connection, and the next task reconnects.
#ifndef BELAY_SSH_TASK_H
#define BELAY_SSH_TASK_H

#include "backends/retry.h"
#include "backends/ssh/ssh.h"

#include <libssh2.h>
#include <libssh2_sftp.h>

struct ssh_client {
	const struct storage_access *access;
	struct ssh_task *task; // the one under way
	int socket;
	LIBSSH2_SESSION *session;
	LIBSSH2_SFTP *sftp;
	LIBSSH2_CHANNEL *watchdog;
	bool broken;          // nothing more is sent or received
	bool heard;           // libssh2 has buffered input, so a poll could miss it
	bool lacks_shell;     // the account would not start /bin/sh
	unsigned pinned_type; // the bit of the key type that matched last time, or 0
};

struct ssh_task {
	struct ssh_client *client;
	struct fault *fault;
	struct retry retry;
	struct retry_count retries;
	int64_t moved;         // bytes, in this attempt
	int64_t last_activity; // on the socket, by sys_uptime
	int64_t deadline;      // for every wait, once the task is cancelled or cleaning up; else 0
	bool unproven;         // the connection is reused, and has not answered yet
	bool gave_up;          // a wait was abandoned, and the fault says why
	bool committed;        // something may have been done that must not be done twice
	struct fault ignored;  // an epilogue's
};

// A call is: ssh_begin; do result = ATTEMPT; while (ssh_again); return ssh_finish.
void ssh_begin(struct ssh_task *task, struct storage *storage, const struct storage_call *call);
bool ssh_again(struct ssh_task *task, int result);
int ssh_finish(struct ssh_task *task, int result);
// Frees the session and its channels, without waiting for the server.
void ssh_hang_up(struct ssh_client *client);

// An epilogue cleans up after `task`, cancelled or not, within a few seconds.
void ssh_begin_epilogue(struct ssh_task *epilogue, const struct ssh_task *task);
void ssh_end_epilogue(struct ssh_task *task);

void ssh_count(struct ssh_task *task, int64_t bytes);
// Reports progress if that is due, and fails if the task is cancelled.
int ssh_check(struct ssh_task *task);
// Waits a tick at most for `events` on the socket. Breaks the connection if it has stalled.
void ssh_poll(struct ssh_task *task, short events);
// Waits until a call that said EAGAIN is worth making again. False if it never will be.
bool ssh_wait(struct ssh_task *task);

// The result of a libssh2 call, made as often as it takes.
#define SSH_AWAIT(task, call)                                                                      \
	({                                                                                         \
		ssize_t awaited;                                                                   \
		do                                                                                 \
			awaited = (call);                                                          \
		while (awaited == LIBSSH2_ERROR_EAGAIN && ssh_wait(task));                         \
		awaited;                                                                           \
	})
// For a call that returns a pointer: 0, or its error.
int ssh_error_of(const struct ssh_task *task, const void *made);

// The server's alias, for a message.
const char *ssh_name(const struct ssh_task *task);
// Breaks the connection, and fails with the reason why it was lost.
int ssh_lost(struct ssh_task *task);
// Whether the libssh2 in use can sign and verify with RSA and SHA-2.
bool ssh_has_rsa_sha2(void);

#endif
