// SPDX-License-Identifier: MIT
// The paths that a user has named, of which a shell's wildcard can give thousands.
#ifndef BELAY_JOURNAL_PATH_SET_H
#define BELAY_JOURNAL_PATH_SET_H

#include <stddef.h>

struct path_set {
	const char **paths; // sorted, each once; free the array
	size_t count;
};

// The strings must outlive the set.
int path_set_init(struct path_set *set, char *const *paths, size_t count);

// Visits each member that is the path, holds it or lies below it, until a result other than 0,
// which it returns. `member` points into set->paths.
typedef int path_visit(const char *const *member, void *context);
int path_set_each_near(const struct path_set *set, const char *path, path_visit *visit,
		       void *context);
// Returns 1.
path_visit path_stop;

#endif
