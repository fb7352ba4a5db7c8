// SPDX-License-Identifier: MIT
// Resolves a path as the caller would: from its root, through its mounts, and with /proc/self
// meaning the caller.
#ifndef BELAY_LOOKUP_H
#define BELAY_LOOKUP_H

#include "cli/supervisor/caller.h"

enum lookup_flags {
	LOOKUP_FOLLOW = 1 << 0,  // a final link too
	LOOKUP_IN_ROOT = 1 << 1, // the starting directory is also the root
	LOOKUP_EMPTY = 1 << 2,   // an empty path means the file that `dirfd` is
};

struct lookup {
	int root;
	int dirfd;               // where it starts, and then the directory that holds the last name
	char name[NAME_MAX + 2]; // with its trailing slash, if it had one
	bool by_descriptor;      // the caller reaches the file whatever its name would allow
};

void lookup_init(struct lookup *lookup);
// Opens the starting points, for which the supervisor needs its own rights. `dirfd` is the
// caller's.
int lookup_begin(struct lookup *lookup, const struct caller *caller, int dirfd, const char *path,
		 enum lookup_flags flags);
// EINVAL: the path leads to no name, as "." and a pipe do not. ESTALE: to a file whose name cannot
// be found. Other errors are those that the caller will get. Past a descriptor, the thread is left
// with the supervisor's own rights.
int lookup_walk(struct lookup *lookup, const struct caller *caller, const char *path,
		enum lookup_flags flags);
void lookup_end(struct lookup *lookup);

#endif
