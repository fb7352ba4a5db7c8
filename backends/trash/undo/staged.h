// SPDX-License-Identifier: MIT
// What was staged and not committed before a span, in the indexes that the span has changed.
#ifndef BELAY_UNDO_STAGED_H
#define BELAY_UNDO_STAGED_H

#include "backends/trash/undo/refs.h"

struct staged {
	const char *git_directory; // that holds the index: a linked worktree has its own
	const char *path;          // within the work tree
	const char *id;
};

// Stops at the first visit that returns true, and returns that.
typedef bool staged_visit(const struct staged *staged, void *context);
bool staged_each(const struct refs *refs, staged_visit *visit, void *context);

#endif
