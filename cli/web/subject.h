// SPDX-License-Identifier: MIT
// The span that a request names, and its plan. The arguments are one of op (a step or an
// operation), run, turn and since (a step); `key` for one path alone; and `newest`, which leaves
// out what has happened since a plan was shown.
#ifndef BELAY_WEB_SUBJECT_H
#define BELAY_WEB_SUBJECT_H

#include "cli/web/request.h"

// It starts zeroed, and must not move.
struct subject {
	bool may_be_latest; // with no span named, it is the latest run
	struct span span;
	uint64_t op;
	char *path, *directory;
	struct plan *plan;
};

// Plans it, or fails the request. Close it either way. It may be planned again with other flags.
bool subject_plan(struct subject *subject, struct api_request *request, enum plan_flags flags);
void subject_close(struct subject *subject);

// The step with the fields of history_step_json, and those that only the page needs.
cJSON *subject_step_json(const struct step *step);
// The same for a step's id, or NULL if there is no such step.
cJSON *subject_find_step(const char *root, uint64_t id);
// What the user asked for in a turn, to be freed; or NULL.
char *subject_find_prompt(const char *root, uint64_t turn);
// The change with the fields of history_change_json, a ref, a key and whether it is remote.
cJSON *subject_change_json(const struct change *change);

#endif
