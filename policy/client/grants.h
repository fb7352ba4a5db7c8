// SPDX-License-Identifier: MIT
// Answers that outlast the request that they were given for, until its run ends:
//
//   grant    covers every request whose scopes all lie within its own, if that can be undone
//   denial   refuses a request for the same change to the same paths
//
// Each is {id, time, run, project, summary, approver}, with `scopes` or `denied`. A scope is
// {action, directory}; an empty action stands for all. approvals.h describes a request.
#ifndef BELAY_CLIENT_GRANTS_H
#define BELAY_CLIENT_GRANTS_H

#include "policy/client/wire.h"

#define APPROVER_SIZE 96

enum grant_kind {
	GRANT_FOR_RUN,
	GRANT_FOR_SERIES, // all actions on the request's sections, for its series alone
	GRANT_DENIAL,
};

bool grants_can_cover(const cJSON *request);
// Whether the run of a request or a grant may still be going.
bool grants_run_lives(const char *data, const cJSON *note);

// `request` has its approver. Returns the new grant, or NULL.
cJSON *grants_add(const char *data, const cJSON *request, enum grant_kind kind);
// The denial or else the grant that answers a request, or NULL.
cJSON *grants_find(const char *data, const cJSON *request);
// For the audit log.
void grants_name_approver(const cJSON *grant, char approver[APPROVER_SIZE]);
// An array of those that still hold, oldest first. Removes the rest.
cJSON *grants_list(const char *data);
// Returns what it has removed, or NULL; ENOENT if there is none by that id.
cJSON *grants_revoke(const char *data, const char *id);

#endif
