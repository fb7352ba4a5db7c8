// SPDX-License-Identifier: MIT
// The history as a list of steps. A step is one thing that the agent did: the operations that have
// its id in their headers. An operation of format 1, an undo, a mark and a turn are each a step.
#ifndef BELAY_JOURNAL_STEPS_H
#define BELAY_JOURNAL_STEPS_H

#include "backends/trash/journal/class.h"

// Counts of a net change, in which a file written three times is one file.
struct change_tally {
	uint64_t removed, changed, moved, created; // files; a moved directory counts once
	uint64_t altered;                          // in mode, owner, times or attributes alone
	uint64_t directories;                      // removed
	uint64_t repositories; // whose own files changed; those are not counted above
	uint64_t not_kept, effects;
	uint64_t size; // of the earlier versions of what was removed or changed
};

struct step {
	uint64_t id, run, turn;
	int64_t time, last_time;
	const char *command, *cwd, *project;
	const char *label; // NULL, unless it is a mark or the start of a turn
	bool is_turn, is_undo, partly_undone;
	enum change_class class;   // the highest among its changes
	uint64_t undone_by;        // 0 while any of it stands
	struct change_tally tally; // of its changes of that class
	const char *path;          // holds all of those
	const uint64_t *operations;
	size_t operation_count;
};

// Zeroed, it asks for every step that changed work, and for the marks and turns.
struct step_query {
	uint64_t id, run, turn;
	uint64_t before;  // a cursor: only steps with a lower id
	uint64_t newest;  // unless 0, later operations are not read
	const char *path; // only steps that changed something at or below it
	bool all;         // routine and housekeeping too
	bool quick;       // for trash_each_step: do not ask git, since the class is of no account
	// Unless NULL, asked about each routine step that has changed what git has staged. If it
	// says so, the step is work.
	bool (*drops_staged)(const struct step *step, void *judge);
	void *judge;
};

// The step that an id stands for, its own or its operation's, and that step's run. Both are 0 if
// the trash has no such step.
struct step_origin {
	uint64_t step, run;
};
struct step_origin steps_find(const char *root, uint64_t id);

// Visits them newest first, until a result other than 0. Returns that, 0 or -1.
typedef int step_visit(const struct step *step, void *context);
int steps_each(const char *root, const struct step_query *query, step_visit *visit, void *context);

#endif
