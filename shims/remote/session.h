// SPDX-License-Identifier: MIT
// A shim's dealings with the gate: what the user sees meanwhile, Ctrl-C, and the background.
#ifndef BELAY_REMOTE_SESSION_H
#define BELAY_REMOTE_SESSION_H

#include "policy/client/client.h"
#include "shims/remote/words.h"

struct session {
	const struct words *words;
	struct client *client;
	struct fault fault;
	int parent; // a pipe to the process that waits for the job's id, or -1
	bool showing_progress;
	int64_t started;
};

// With --background this returns in a child, and the parent ends once the job has begun.
int session_open(struct session *session, const struct words *words);
// Returns the result, or NULL with session->fault set.
cJSON *session_call(struct session *session, const char *operation, const cJSON *arguments);
// Reports the fault, if there is one, and returns the exit status. After Ctrl-C it does not return.
int session_close(struct session *session);

#endif
