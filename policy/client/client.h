// SPDX-License-Identifier: MIT
// The way to the gate, for every front end. Inside `belay run` the gate is the run's broker, which
// alone has the credentials; elsewhere it is a child of the caller. Local files are opened here,
// with the caller's rights and under its guard, and only their descriptors cross over.
//
// policy/gate/methods.c lists the methods and their arguments. As `local_path`, "-" stands
// for standard input or output.
#ifndef BELAY_CLIENT_CLIENT_H
#define BELAY_CLIENT_CLIENT_H

#include "backends/trash/keep/settings.h"
#include "policy/client/wire.h"

// Gets, as they happen:
//   {event: "waiting", id, summary}    the request needs the user's approval
//   {event: "question", id, digest, summary, undo, details}    the same, for a caller that prompts
//   {event: "job", id}                 a transfer has begun
//   {event: "progress", bytes, total_bytes, files, total_files}
typedef void client_observer(const cJSON *event, void *context);

struct call_to_gate {
	const char *operation;
	const cJSON *arguments;
	bool confirmed; // the user has just said yes to it, which counts only outside a run
	client_observer *observer; // may be NULL
	void *context;
	// The caller can ask the user itself. Where the `elicitation` setting lets that count, the
	// call does not wait: it gets a question and fails with PENDING, and is to be made again
	// with the answer, {digest, approved}.
	bool prompts;
	const cJSON *answer;
	// The command that this and other calls of the client belong to, or NULL. They share one
	// approval.
	const char *series;
};

struct client;

// 0, or -1 with NOT_BUILT if this belay has no gate.
int client_check_built(struct fault *fault);

struct client *client_open(const struct settings *settings, struct fault *fault);
void client_close(struct client *client);

// Returns the result, or NULL. A client serves any number of calls, one after another.
cJSON *client_call(struct client *client, const struct call_to_gate *call, struct fault *fault);
// Makes the call in progress clean up and fail with CANCELLED, and all later ones fail. Safe in a
// signal handler or another thread.
void client_cancel(struct client *client);

// The socket of a run's broker: to listen on, or connected. They fail as libc does.
int client_listen_as_broker(const struct settings *settings);
int client_connect_to_broker(const struct settings *settings);
void client_remove_broker(const struct settings *settings);

#endif
