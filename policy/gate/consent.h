// SPDX-License-Identifier: MIT
// Gets the user's approval for a change.
#ifndef BELAY_CONSENT_H
#define BELAY_CONSENT_H

#include "policy/gate/request.h"

struct question {
	const char *digest; // of all that it would do
	const char *summary;
	const char *undo;
	bool undoable;
	const cJSON *details; // a line for each file
	// Optional. What a grant must cover, as {action, directory, section}: the last two are
	// URLs.
	const cJSON *scopes;
	// Optional. A hash of the action and its paths: a denial holds for it whatever they hold.
	uint64_t subject;
};

enum consent {
	CONSENT_REFUSED = -1, // request->fault says how: DENIED, PENDING or CANCELLED
	CONSENT_GIVEN,
	// After a wait, in which what was planned may have changed. Plan again and ask again: if
	// the digest is the same, the answer is there.
	CONSENT_STALE,
};

// Waits until `deadline`, in uptime, at most.
enum consent consent_seek(struct request *request, const struct question *question,
			  int64_t deadline);
// Looks only for a grant or a denial, which needs no digest, words or details. Returns 1 if it is
// granted, -1 if it is denied, and 0 if the user must be asked.
int consent_recall(struct request *request, const struct question *question);
// The end of a wait that begins now. The requests of a series share one.
int64_t consent_deadline(const struct request *request);
// For a request that no wait can change, whose answer is never stale. Returns 0 or -1.
int consent_obtain(struct request *request, const struct question *question);

#endif
