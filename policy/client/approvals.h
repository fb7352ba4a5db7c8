// SPDX-License-Identifier: MIT
// Requests that wait for the user. An answer holds for that very request, once.
//
// A request is {id, digest, time, run, operation, summary, undo, undoable, details}: `summary`
// says what will happen, `undo` whether it can be undone, and `details` lists the first files.
// These are safe for a terminal. The id comes from the digest of all that the request would do,
// so the same request, sent again, finds its answer.
#ifndef BELAY_CLIENT_APPROVALS_H
#define BELAY_CLIENT_APPROVALS_H

#include "policy/client/wire.h"

#define APPROVAL_ID_LENGTH 10
#define APPROVER_SIZE 96

enum answer {
	ANSWER_NONE,
	ANSWER_APPROVED,
	ANSWER_DENIED
};

// The user's side. The caller makes sure that it is outside any run.

// An array of the requests that have no answer yet, oldest first.
cJSON *approvals_pending(const char *data);
// `door` is "terminal", "web" or "MCP client". Returns the request, or NULL; ENOENT if none waits
// by that id.
cJSON *approvals_answer(const char *data, const char *id, enum answer answer, const char *door);

// The gate's side.

// Posts the request, unless it is there already; *is_new tells. Returns its answer, or -1.
int approvals_post(const char *data, const cJSON *request, bool *is_new);
// Uses up the answer, which only one of several identical requests can do. Sets `approver`.
enum answer approvals_take(const char *data, const cJSON *request, char approver[APPROVER_SIZE]);
void approvals_withdraw(const char *data, const cJSON *request);

#endif
