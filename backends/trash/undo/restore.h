// SPDX-License-Identifier: MIT
// Takes one version of a file or a directory out of the trash, and leaves the rest of its
// operation.
#ifndef BELAY_UNDO_RESTORE_H
#define BELAY_UNDO_RESTORE_H

#include "backends/trash/undo/repair.h"

// Lists the versions of a path, newest first, in an array to free. `op` may name the only operation
// to search.
int restore_versions(const char *root, const char *path, uint64_t op, struct version **versions,
		     size_t *count);

// Restores `path` as of the first of `count` versions. If that holds none of a directory's files,
// the others of its run fill in what is missing. With `to`, a copy goes there instead, and the
// trash stays as it is. The caller holds catalog_lock.
int restore(const struct settings *settings, const char *path, const struct version *versions,
	    size_t count, const char *to, const struct observer *observer, struct outcome *totals);

#endif
