// SPDX-License-Identifier: MIT
// Steps and net changes, in words and as JSON. belay(1) gives the fields.
#ifndef BELAY_OUTPUT_HISTORY_H
#define BELAY_OUTPUT_HISTORY_H

#include "cli/output/json.h"

#include <stdio.h>

// How a status sorts the changes, in the order shown.
enum change_group {
	GROUP_LOST_REMOVED,
	GROUP_DISCARDED,
	GROUP_LOST_CHANGED,
	GROUP_FINAL,
	GROUP_TIDIED,
	GROUP_REMOVED,
	GROUP_CHANGED,
	GROUP_MOVED,
	GROUP_CREATED,
	GROUP_COUNT,
};

// Never GROUP_DISCARDED or GROUP_TIDIED, which cli/discarded.h finds.
enum change_group history_group(const struct change *change);
// "removed", "changed" and so on.
const char *history_verb(const struct change *change);
// Whether no undo, however forced, can reverse it.
bool history_is_final(const struct change *change);

// Prints a step's line in the log.
void history_print_step(const struct step *step);
// Writes the path, as `show` gives it, and its size, destination or note. It ends no line.
void history_write_change(FILE *out, const struct change *change,
			  const char *(*show)(const char *path));

// Both have the fields of an operation or of an entry that apply.
cJSON *history_step_json(const struct step *step);
cJSON *history_change_json(const struct change *change);
// Which span it is, and its counts.
cJSON *history_summary_json(const struct plan_summary *summary);

#endif
