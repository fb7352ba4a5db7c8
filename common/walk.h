// SPDX-License-Identifier: MIT
// Visits a tree of any depth with two descriptors, and never follows a link.
#ifndef BELAY_WALK_H
#define BELAY_WALK_H

#include <stddef.h>
#include <sys/stat.h>

struct walk_entry {
	int dirfd;           // the directory that holds it
	const char *name;    // there
	const char *path;    // below the top: "" for the top itself, then "/a", "/a/b"
	size_t depth;        // 0 for the top
	struct statx status; // as it was before `enter`
};

enum {
	WALK_ON,   // into it, if it is a directory
	WALK_PAST, // not into it; `leave` is not called
};

// Either may be NULL, may remove its entry, and may return -1 to end the walk. A directory's names
// are read when it is entered; those that are gone by their turn are passed over.
struct walker {
	int (*enter)(const struct walk_entry *entry, void *context); // everything
	int (*leave)(const struct walk_entry *entry,
		     void *context); // directories, after their contents
	void *context;
};

// Returns 0, or -1 at the first error. ESTALE: a directory was moved during the walk.
int walk(int dirfd, const char *name, const struct walker *walker);

#endif
