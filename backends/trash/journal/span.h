// SPDX-License-Identifier: MIT
// A stretch of history as the user names it, and the operations that it stands for.
#ifndef BELAY_JOURNAL_SPAN_H
#define BELAY_JOURNAL_SPAN_H

#include "backends/trash/journal/operation.h"
#include "common/fault.h"

enum span_kind {
	SPAN_LATEST_STEP, // that changed work, and still stands
	SPAN_LATEST_UNDO, // that still stands; undoing it is a redo
	SPAN_IDS,
	SPAN_RUN,
	SPAN_TURN,
	SPAN_SINCE,
};

struct span {
	enum span_kind kind;
	const uint64_t *ids; // SPAN_IDS: steps or operations
	size_t id_count;
	uint64_t id;       // a run or a turn, 0 for the last; SPAN_SINCE: a step, itself included
	const char *label; // SPAN_SINCE: a mark's, in place of an id
	int64_t since;     // SPAN_SINCE: without either
	// Only what lies at or below these, if there are any. They are real and absolute.
	char *const *paths;
	size_t path_count;
	const char *directory; // where the user stands, or NULL: that project's runs come first
	uint64_t newest;       // unless 0, later operations are left out
	uint64_t only_run;     // nothing outside this run
	bool spares_undos;     // see since.h
};

// What a span has turned out to mean.
struct selection {
	struct ids operations;
	int64_t since;    // earlier entries are left out
	uint64_t id;      // the run, turn or step that was chosen
	bool only_redone; // only the entries that the redos among the operations have brought back
	uint64_t passed_over; // a newer step, of another project
	uint64_t missing;     // the id that was not found, where that is the fault
	// For SPAN_SINCE; see since.h.
	struct ids undos;       // those of the operations that took back earlier steps
	struct ids revived;     // earlier operations that a redo has made stand since
	uint64_t standing_undo; // one since then that took back earlier steps, and cannot be
				// included
	bool was_edited;        // so its operations are not those that `take` was handed
	// If the caller sets this, it is handed each journal that had to be opened to be chosen,
	// and takes the reader over. `since` is known by then.
	int (*take)(uint64_t op, struct reader reader, void *context);
	void *context;
};

// Starts from a zeroed selection; clear it in any case. A "last" of which there is none
// selects nothing. SPAN_LATEST_STEP takes the newest below `before`, unless that is 0.
int span_select(const char *root, const struct span *span, uint64_t before,
		struct selection *selection, struct fault *fault);
// Whether an entry of one of its operations is recent enough to belong to it.
bool selection_covers(const struct selection *selection, const struct kept *kept);
void selection_clear(struct selection *selection);

#endif
