// SPDX-License-Identifier: MIT
// Joins hard links again. One name of a file that had several is kept as a copy. If the file or its
// stand-in is there with the same bytes, the name comes back as a link to it, so that undoing an
// earlier write reaches every name.
#ifndef BELAY_UNDO_LINKS_H
#define BELAY_UNDO_LINKS_H

#include "backends/trash/undo/names.h"
#include "backends/trash/undo/plan.h"
#include "backends/trash/undo/repair.h"

// Starts zeroed.
struct links {
	struct repair *repair;
	struct plan *plan;
	bool in_use; // the span has touched a file with several names
	struct names names;
	struct stand_ins stand_ins;
	struct tree_link *in_trees; // the files that removed trees hold as copies
	size_t in_tree_count;
	struct map trees;      // from an entry to the last of those in its tree, counted from 1
	struct map unreverted; // by inode_key: the undo has passed over a change to the file,
	struct map reverted;   // or has given it an earlier state
};

// Reads what the journals say about the span's files.
void links_begin(struct links *links, struct repair *repair, struct plan *plan);
// Says that the entry is undone without being reversed.
void links_pass_over(struct links *links, const struct kept *kept);
// Call these before and after an entry is reversed. `path` is where that puts its file.
void links_prepare(struct links *links, const struct kept *kept, const char *path);
void links_finish(struct links *links, const struct kept *kept, const char *path);
void links_clear(struct links *links);

#endif
