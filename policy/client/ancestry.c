// SPDX-License-Identifier: MIT
// For a push: how two commits are related in the repository that the caller works in.
#include "common/capture.h"
#include "policy/client/local.h"

#include <stdio.h>
#include <stdlib.h>

int local_compare_commits(const cJSON *ask, cJSON *reply)
{
	char *range, *counts, *rest;

	if (asprintf(&range, "%s...%s", wire_string(ask, "old"), wire_string(ask, "new")) < 0)
		return 0;
	// Replacements and grafts are local, and could make any commit look like an ancestor.
	counts = capture_output(
		(const char *[]){ "env", "GIT_GRAFT_FILE=/dev/null", "GIT_NO_LAZY_FETCH=1", "git",
				  "--no-replace-objects", "rev-list", "--count", "--left-right",
				  "--end-of-options", range, "--", NULL });
	if (counts && *counts) {
		cJSON_AddNumberToObject(reply, "dropped", (double)strtoull(counts, &rest, 10));
		cJSON_AddNumberToObject(reply, "added", (double)strtoull(rest, NULL, 10));
	}
	free(counts);
	free(range);
	return 0;
}
