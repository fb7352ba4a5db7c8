// SPDX-License-Identifier: MIT
// A model of the part of the file system that a span touched. A node is one file or directory,
// which keeps its number wherever it is moved. Nodes are numbered from 1, and 0 stands for none.
#ifndef BELAY_JOURNAL_TREE_H
#define BELAY_JOURNAL_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// "/". What has no place under it, a URL or a sandbox's own path, is one name in TREE_ELSEWHERE.
#define TREE_ROOT 1
#define TREE_ELSEWHERE 2

enum node_flags {
	NODE_DIRECTORY = 1 << 0,
	NODE_CREATED = 1 << 1,
	NODE_REMOVED = 1 << 2,
	NODE_GONE = 1 << 3, // removed, or below what was
	NODE_TREE = 1 << 4, // removed whole, with one entry
	NODE_MOVED = 1 << 5,
	NODE_WRITTEN = 1 << 6,  // overwritten
	NODE_APPENDED = 1 << 7, // before any such overwrite
	NODE_ALTERED = 1 << 8,
	NODE_NOT_KEPT = 1 << 9,
	NODE_REPLACEMENT = 1 << 10, // created, and now where a removed file was
	// Although created, it has had a part in the story of something older, so undo must retrace
	// its entries.
	NODE_PINNED = 1 << 11,
	NODE_FORMAT_1 = 1 << 12, // its entries may not be the whole story
	NODE_REMOTE = 1 << 13,
	NODE_DIVERGED = 1 << 14, // someone else changed it in the middle of the span
	NODE_FILLED = 1 << 15,   // created with all that is in it, as by an undo
	NODE_FIRST_FREE_FLAG = 1 << 16,
};

struct node {
	uint32_t parent, name;         // now, or when it was removed
	uint32_t old_parent, old_name; // when it was first seen
	uint32_t child, sibling;       // after tree_link
	uint32_t namesake; // likewise: tree_find's node leads to all others that have had the name
	uint32_t first, last;  // its events in the span
	uint32_t content;      // the first of them whose blob has its bytes
	uint32_t next, latest; // the first and the last of those after them
	uint32_t flags;
	uint8_t class, obstacle, reason;
};

// Starts zeroed.
struct tree {
	struct node *nodes; // they move when one is added
	size_t count;
	char *names;
	size_t names_length, names_size;
	uint32_t *table; // from a directory and a name to the last node that was there
	size_t table_size, table_used;
	bool linked;
	bool failed; // memory ran out, and the model is not to be trusted
};

int tree_init(struct tree *tree);
void tree_clear(struct tree *tree);

// For maps of names in directories.
uint64_t tree_slot_key(uint32_t parent, const char *name, size_t length);
// The last node to have had that name, removed or not.
uint32_t tree_find(const struct tree *tree, uint32_t parent, const char *name, size_t length);
// The same for a path ("/a/b") below a node.
uint32_t tree_find_path(const struct tree *tree, uint32_t top, const char *path);
// A new node, which takes the name over.
uint32_t tree_add(struct tree *tree, uint32_t parent, const char *name, size_t length);
// The node at the first `length` bytes of a path below `top`. Adds what is missing or removed.
uint32_t tree_reach(struct tree *tree, uint32_t top, const char *path, size_t length);
// Only before tree_link.
void tree_move(struct tree *tree, uint32_t node, uint32_t parent, const char *name);
// Only after it: changes the node's path, and leaves lookups and walks as they were.
void tree_relocate(struct tree *tree, uint32_t node, uint32_t parent, const char *name);

// Lists each node under its parent, for tree_next.
void tree_link(struct tree *tree);
// The node after this one in a walk of `top`, parents first; 0 at the end.
uint32_t tree_next(const struct tree *tree, uint32_t node, uint32_t top, bool descend);

bool tree_is_below(const struct tree *tree, uint32_t node, uint32_t top);
const char *tree_name(const struct tree *tree, uint32_t node);
// Paths to be freed: now, and before the span. With `name`, that is added.
char *tree_path(const struct tree *tree, uint32_t node, const char *name);
char *tree_old_path(const struct tree *tree, uint32_t node);
// The path that it would have if only some nodes went back to where they were.
typedef bool tree_filter(uint32_t node, const void *context);
char *tree_mixed_path(const struct tree *tree, uint32_t node, tree_filter *goes_back,
		      const void *context);

#endif
