// SPDX-License-Identifier: MIT
// Finds a name of a file by its inode, while an undo is changing the directories. Each directory is
// searched once, and after that only the paths at which something has arrived.
#ifndef BELAY_UNDO_NAMES_H
#define BELAY_UNDO_NAMES_H

#include "backends/trash/undo/stand-ins.h"

// Starts zeroed, but for the root.
struct names {
	const char *root; // of the home store, which is not searched
	struct map found; // from an inode_key to an item, counted from 1
	struct name *items;
	size_t count;
	char **arrivals; // still to be searched
	size_t arrival_count;
	struct map searched; // hashes of directories
};

void names_note_arrival(struct names *names, const char *path);
// A path of the regular file, among the arrivals or else below `top`; or NULL.
const char *names_find(struct names *names, struct inode_ref ref, const char *top,
		       struct statx *status);
void names_clear(struct names *names);

#endif
