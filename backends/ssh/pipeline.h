// SPDX-License-Identifier: MIT
// SFTP requests that are sent without waiting for the replies to earlier ones, which libssh2 can do
// only for reads and writes. They go on libssh2's SFTP channel, so no call of its own may be made
// until pipeline_wait has returned. See draft-ietf-secsh-filexfer-02.
#ifndef BELAY_SSH_PIPELINE_H
#define BELAY_SSH_PIPELINE_H

#include "backends/ssh/packet.h"
#include "backends/ssh/task.h"

#define PIPELINE_DEPTH 64
// With its header, a write fits in one of libssh2's packets.
#define PIPELINE_MOST_DATA 32000
#define SFTP_LONGEST_HANDLE 256

enum sftp_request {
	SFTP_OPEN = 3,
	SFTP_CLOSE = 4,
	SFTP_READ = 5,
	SFTP_WRITE = 6,
	SFTP_LSTAT = 7,
	SFTP_FSTAT = 8,
	SFTP_FSETSTAT = 10,
	SFTP_REALPATH = 16,
	SFTP_STAT = 17,
	SFTP_RENAME = 18,
	SFTP_EXTENDED = 200,
};

// Starts zeroed. Requests may share one, which then keeps the first refusal.
struct sftp_reply {
	unsigned long refusal; // LIBSSH2_FX_OK if there was none
	LIBSSH2_SFTP_ATTRIBUTES status;
	struct text *string; // takes a handle, a name or data, if it is set
};

// Starts zeroed, but for `task`. Once the connection is lost, all calls do nothing until
// pipeline_wait fails.
struct pipeline {
	struct ssh_task *task;
	struct sftp_reply *waiting[PIPELINE_DEPTH]; // by the requests' ids
	size_t count;
	struct text request;
	char buffer[PIPELINE_MOST_DATA + 512];
};

// Returns the request, for the caller to add its fields to, and then to send.
struct text *pipeline_begin(struct pipeline *pipeline, enum sftp_request type,
			    struct sftp_reply *reply);
void pipeline_send(struct pipeline *pipeline);
// Both, for a request whose one field is a path.
void pipeline_ask(struct pipeline *pipeline, enum sftp_request type, const char *path,
		  struct sftp_reply *reply);
// The same, for one whose one field is a handle.
void pipeline_ask_handle(struct pipeline *pipeline, enum sftp_request type,
			 const struct text *handle, struct sftp_reply *reply);
void pipeline_add_status(struct text *request, const LIBSSH2_SFTP_ATTRIBUTES *status);
// For all replies.
int pipeline_wait(struct pipeline *pipeline);

#endif
