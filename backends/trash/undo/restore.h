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

// The same for one or more paths, in one pass. They must outlive the scan.
struct version_scan;
struct version_scan *version_scan_new(const char *root, char *const *paths, size_t count);
void version_scan_free(struct version_scan *scan);
// Hands over a path's versions, once. False if it has none, or needs a search of its own because
// the restore of another path may bear on it: the one holds the other, or the file was renamed.
bool version_scan_take(struct version_scan *scan, const char *path, struct version **versions,
		       size_t *count);

// What the restores of such paths share.
struct restore_batch {
	struct version_scan *scan;
	struct entries entries; // of the last operation that one drew on
	uint64_t length;        // of its journal when that restore ended
};

// Restores the path as of the chosen version. If that holds none of a directory's files,
// the others of its run fill in what is missing. With `to`, a copy goes there instead, and the
// trash stays as it is. The caller holds catalog_lock.
int restore(const struct settings *settings, const struct versions *versions, const char *to,
	    const struct observer *observer, struct outcome *totals);

#endif
