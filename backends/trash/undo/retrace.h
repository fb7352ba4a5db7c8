// SPDX-License-Identifier: MIT
// Reverses one event of a plan, in the way that suits it, and marks its entry as undone.
#ifndef BELAY_UNDO_RETRACE_H
#define BELAY_UNDO_RETRACE_H

#include "backends/trash/undo/links.h"
#include "backends/trash/undo/planner.h"
#include "backends/trash/undo/repair.h"

// Where the span left a node that the undo has moved.
struct relocation {
	uint32_t node, parent, name;
};

// An undo that is under way.
struct undoing {
	struct repair repair;
	struct plan *plan;
	struct net *net;
	struct links links;
	struct map blocked; // paths of entries that failed
	struct map above;   // the directories that hold them
	struct relocation *relocations;
	size_t relocation_count;
	struct map relocated;
	struct line_buffer line; // of the event in hand
	struct map counted;      // nodes that are in the totals, and may be met again
	struct map unfinished;   // the trees of which some is still in the trash
	uint32_t tree;           // that is being merged
};

// Whether reversing the event takes any work.
bool retrace_is_needed(const struct undoing *undoing, const struct event *event);
// `now` is where the event's node lies, and `path` where the reversal puts it.
int retrace_event(struct undoing *undoing, const struct event *event, const struct kept *kept,
		  const char *path, const char *now);

// Fails if an agent has written to the path while the undo was under way.
int retrace_check_untouched(const struct undoing *undoing, const char *path);
void retrace_finish_place(struct repair *repair);

#endif
