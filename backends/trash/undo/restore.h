// SPDX-License-Identifier: MIT
// Takes one version of a file or a folder out of the trash, and leaves the rest of its operation.
#ifndef BELAY_UNDO_RESTORE_H
#define BELAY_UNDO_RESTORE_H

#include "backends/trash/undo/repair.h"

// One state of a path that the trash can give back.
struct candidate {
	uint64_t op;
	size_t number; // of the entry that is it or holds it; 0 if only things below it were lost
	int64_t time;
	uint64_t mode;
	uint64_t size;
	bool astray; // its path is a sandbox's own
};

// Lists them newest first, in an array to free. `op` may name the only operation to search.
int restore_candidates(const char *root, const char *path, uint64_t op,
		       struct candidate **candidates, size_t *count);

// Restores `path` as of the first of `count` candidates. If that holds none of a folder's files,
// the others of its run fill in what is missing. With `to`, a copy goes there instead, and the
// trash stays as it is. The caller holds catalog_lock.
int restore(const struct settings *settings, const char *path, const struct candidate *candidates,
	    size_t count, const char *to, const struct repair_observer *observer,
	    struct repair_totals *totals);

#endif
