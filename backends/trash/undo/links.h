// SPDX-License-Identifier: MIT
// Joins hard links again. One name of a file that had several is kept as a copy. If the file itself
// is still there with the same bytes, the name is to come back as a link to it.
#ifndef BELAY_UNDO_LINKS_H
#define BELAY_UNDO_LINKS_H

#include "backends/trash/journal/kept.h"
#include "common/map.h"

// Starts zeroed, but for `wanted`.
struct links {
	const struct map *wanted; // by inode_key
	struct map found;         // from such a key to a path, counted from 1
	struct map restored;      // likewise, for those that have come back, perhaps as copies
	char **paths;
	size_t count;
	struct map searched; // hashes of directories
};

// Says that the entry's file is back, at this path.
void links_note(struct links *links, const struct kept *kept, const char *path);
// Says that something has been moved, so that what was found may be elsewhere.
void links_invalidate(struct links *links);
// Looks for another name in the entry's project or beside `path`, and lays a link to it beside the
// blob, where putback_entry prefers it.
void links_prepare(struct links *links, const char *root, const struct kept *kept,
		   const char *path);
void links_clear(struct links *links);

#endif
