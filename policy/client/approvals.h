// SPDX-License-Identifier: MIT
// Requests that wait for the user. An answer holds for that very request, once; grants.h has those
// that last.
//
// A request is {id, digest, time, run, project, operation, summary, undo, undoable, details,
// scopes}: `summary` says what will happen, `undo` whether it can be undone, `details` lists every
// file, and `scopes` is what a grant would cover. All but `scopes` are safe for a terminal. The id
// comes from the digest of all that the request would do, so the same request, sent again, finds
// its answer.
#ifndef BELAY_CLIENT_APPROVALS_H
#define BELAY_CLIENT_APPROVALS_H

#include "policy/client/grants.h"

#define APPROVAL_ID_LENGTH 10

enum answer {
	ANSWER_NONE,
	ANSWER_APPROVED,
	ANSWER_DENIED,
	ANSWER_GRANTED, // approved, along with its like for the rest of the run
};

// The user's side. The caller makes sure that it is outside any run.

// An array of the requests that have no answer yet, oldest first.
cJSON *approvals_pending(const char *data);
// `door` is "terminal", "web" or "MCP client". Returns the request, with the `grant` that the
// answer has made, and `waiting` if its sender is still there to get the answer. Or NULL: ENOENT if
// none waits by that id; for a grant, EPERM if none may cover it, and ESRCH if its run has ended.
cJSON *approvals_answer(const char *data, const char *id, enum answer answer, const char *door);

// The gate's side.

// Posts the request with its details, unless it is there already or a grant answers it; *is_new
// tells. Returns its answer, or -1. The sender counts as waiting for a moment after each call.
int approvals_post(const char *data, const cJSON *request, const cJSON *details, bool *is_new);
// Uses up the answer, which only one of several identical requests can do. A denial then holds
// for the run, and an approval for the request's `series`. Sets `approver`.
enum answer approvals_take(const char *data, const cJSON *request, char approver[APPROVER_SIZE]);
void approvals_withdraw(const char *data, const cJSON *request);

#endif
