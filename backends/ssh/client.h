// SPDX-License-Identifier: MIT
// SSH over libssh2.
//
//   client     the handle, and a task: one call's work on it
//   transport  the socket, and the key exchange
//   hostkey    the pin, and the scan
//   login      key file, agent or password
//   shell      a /bin/sh on the server, whatever the login shell
//   warden     the shell that ends a command
//   exec       a command, and pump: its streams
//   sftp       where a path leads, and what a refusal means
//   browse, download, upload, rename   the operations of backends/storage.h
//
// The session never blocks on reading, so that a wait can be cancelled. A libssh2 call cannot be
// left half done, so giving one up breaks the connection, and the next task makes another.
#ifndef BELAY_SSH_CLIENT_H
#define BELAY_SSH_CLIENT_H

#include "backends/ssh/ssh.h"

#include <libssh2.h>
#include <libssh2_sftp.h>

#define SSH_TICK_MS 50

struct ssh_client {
	const struct storage_access *access;
	struct ssh_task *task; // the one under way
	int socket;
	LIBSSH2_SESSION *session;
	LIBSSH2_SFTP *sftp;
	LIBSSH2_CHANNEL *warden;
	bool broken;          // nothing more is sent or received
	bool heard;           // libssh2 has taken in bytes that nobody may have asked it for yet
	unsigned pinned_type; // the bit of the key type that matched last time, or 0
};

struct ssh_task {
	struct ssh_client *client;
	struct storage_call call; // with the task's own fault, as an attempt may fail in passing
	struct fault fault;
	struct fault *callers_fault;
	int64_t moved;    // bytes, in this attempt
	int64_t reported; // how many of them the caller knows of
	int64_t next_report;
	int64_t last_sign; // of life, by sys_uptime
	int64_t deadline;  // for every wait, once it is cancelled or tidying up; else 0
	bool cancelled;
	bool unproven;  // the connection was kept from before, and has not answered yet
	bool gave_up;   // on waiting, and the fault says why
	bool committed; // something may have been done that must not be done twice
	unsigned failures;
};

// A call is: ssh_begin; do result = ATTEMPT; while (ssh_again); return ssh_finish.
void ssh_begin(struct ssh_task *task, struct storage *storage, const struct storage_call *call);
bool ssh_again(struct ssh_task *task, int result);
int ssh_finish(struct ssh_task *task, int result);
// Logs in, unless it still is.
int ssh_connect(struct ssh_task *task);

// For tidying up after `task`: it has a few seconds, cancelled or not. Its fault goes nowhere.
void ssh_begin_epilogue(struct ssh_task *epilogue, const struct ssh_task *task);
void ssh_end_epilogue(struct ssh_task *task);

// Reports progress if it is time, and notes a cancel.
void ssh_tick(struct ssh_task *task);
// The same, and fails if it is cancelled.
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
