// SPDX-License-Identifier: MIT
#include "backends/trash/journal/tree.h"

#include "common/array.h"
#include "common/hash.h"

#include <stdlib.h>
#include <string.h>

// In the table: a name that its node has moved away from.
#define VACATED UINT32_MAX

int tree_init(struct tree *tree)
{
	while (tree->count <= TREE_ELSEWHERE) {
		struct node *node = ARRAY_PUSH(tree->nodes, tree->count);

		if (!node)
			return -1;
		node->flags = NODE_DIRECTORY;
	}
	tree->names_size = tree->table_size = 64;
	tree->names_length = 1;
	tree->names = calloc(tree->names_size, 1);
	tree->table = calloc(tree->table_size, sizeof(*tree->table));
	return tree->names && tree->table ? 0 : -1;
}

void tree_clear(struct tree *tree)
{
	free(tree->nodes);
	free(tree->names);
	free(tree->table);
	*tree = (struct tree){ 0 };
}

const char *tree_name(const struct tree *tree, uint32_t node)
{
	return tree->names + tree->nodes[node].name;
}

uint64_t tree_slot_key(uint32_t parent, const char *name, size_t length)
{
	return hash_number(hash_bytes(HASH_START, name, length), parent);
}

static uint32_t *find_slot(const struct tree *tree, uint32_t parent, const char *name,
			   size_t length)
{
	uint64_t hash = hash_bytes(HASH_START + parent * UINT64_C(0x9e3779b9), name, length);

	for (size_t at = hash ^ hash >> 29;; at++) {
		uint32_t *slot = &tree->table[at & (tree->table_size - 1)];

		if (!*slot || (*slot != VACATED && tree->nodes[*slot].parent == parent &&
			       strncmp(tree_name(tree, *slot), name, length) == 0 &&
			       !tree_name(tree, *slot)[length]))
			return slot;
	}
}

static uint32_t *slot_of(const struct tree *tree, uint32_t node)
{
	const char *name = tree_name(tree, node);

	return find_slot(tree, tree->nodes[node].parent, name, strlen(name));
}

static bool grow_table(struct tree *tree)
{
	uint32_t *old = tree->table, *larger = calloc(2 * tree->table_size, sizeof(*larger));
	size_t old_size = tree->table_size;

	if (!larger)
		return false;
	tree->table = larger;
	tree->table_size *= 2;
	for (size_t i = 0; i < old_size; i++)
		if (old[i] && old[i] != VACATED)
			*slot_of(tree, old[i]) = old[i];
	free(old);
	return true;
}

static void enter(struct tree *tree, uint32_t node)
{
	uint32_t *slot;

	if (tree->table_used >= tree->table_size / 4 * 3 && !grow_table(tree)) {
		tree->failed = true;
		return;
	}
	slot = slot_of(tree, node);
	tree->table_used += !*slot;
	*slot = node;
}

static uint32_t add_name(struct tree *tree, const char *name, size_t length)
{
	size_t at = tree->names_length;

	if (at + length >= tree->names_size) {
		size_t size = 2 * (at + length);
		char *larger = size > UINT32_MAX ? NULL : realloc(tree->names, size);

		if (!larger) {
			tree->failed = true;
			return 0;
		}
		tree->names = larger;
		tree->names_size = size;
	}
	*(char *)mempcpy(tree->names + at, name, length) = '\0';
	tree->names_length += length + 1;
	return (uint32_t)at;
}

uint32_t tree_find(const struct tree *tree, uint32_t parent, const char *name, size_t length)
{
	return *find_slot(tree, parent, name, length);
}

uint32_t tree_find_path(const struct tree *tree, uint32_t top, const char *path)
{
	while (top && *path && path[1]) {
		size_t length = strcspn(path + 1, "/");

		top = tree_find(tree, top, path + 1, length);
		path += length + 1;
	}
	return top;
}

static void link_node(struct tree *tree, uint32_t id)
{
	struct node *node = &tree->nodes[id], *parent = &tree->nodes[node->parent];

	node->sibling = parent->child;
	parent->child = id;
}

uint32_t tree_add(struct tree *tree, uint32_t parent, const char *name, size_t length)
{
	uint32_t id = (uint32_t)tree->count, at = add_name(tree, name, length);
	struct node *node = ARRAY_PUSH(tree->nodes, tree->count);

	if (!node) {
		tree->failed = true;
		return 0;
	}
	*node = (struct node){ parent, at, parent, at,
			       .flags = tree->nodes[parent].flags & NODE_GONE };
	tree->nodes[parent].flags |= NODE_DIRECTORY;
	if (tree->linked)
		node->namesake = tree_find(tree, parent, tree->names + at, length);
	enter(tree, id);
	if (tree->linked)
		link_node(tree, id);
	return id;
}

uint32_t tree_reach(struct tree *tree, uint32_t top, const char *path, size_t length)
{
	for (const char *end = path + length; path + 1 < end;) {
		size_t name_length = strcspn(path + 1, "/");
		uint32_t node = tree_find(tree, top, path + 1, name_length);

		if (!node || tree->nodes[node].flags & NODE_REMOVED)
			node = tree_add(tree, top, path + 1, name_length);
		top = node;
		path += name_length + 1;
	}
	return top;
}

bool tree_is_below(const struct tree *tree, uint32_t node, uint32_t top)
{
	while (node && node != top)
		node = tree->nodes[node].parent;
	return node != 0;
}

void tree_relocate(struct tree *tree, uint32_t node, uint32_t parent, const char *name)
{
	uint32_t at = add_name(tree, name, strlen(name));

	// Journals that miss a change can ask for a directory to be moved into itself.
	if (tree_is_below(tree, parent, node))
		return;
	tree->nodes[node].parent = parent;
	tree->nodes[node].name = at;
	tree->nodes[parent].flags |= NODE_DIRECTORY;
}

void tree_move(struct tree *tree, uint32_t node, uint32_t parent, const char *name)
{
	uint32_t *slot = slot_of(tree, node);

	if (*slot == node)
		*slot = VACATED;
	tree_relocate(tree, node, parent, name);
	enter(tree, node);
}

void tree_link(struct tree *tree)
{
	for (uint32_t id = TREE_ELSEWHERE + 1; id < tree->count; id++) {
		uint32_t holder = tree->nodes[id].flags & NODE_REMOVED ? *slot_of(tree, id) : id;

		link_node(tree, id);
		if (holder && holder != VACATED && holder != id) {
			tree->nodes[id].namesake = tree->nodes[holder].namesake;
			tree->nodes[holder].namesake = id;
		}
	}
	tree->linked = true;
}

uint32_t tree_next(const struct tree *tree, uint32_t node, uint32_t top, bool descend)
{
	if (descend && tree->nodes[node].child)
		return tree->nodes[node].child;
	while (node && node != top && !tree->nodes[node].sibling)
		node = tree->nodes[node].parent;
	return node && node != top ? tree->nodes[node].sibling : 0;
}

static uint32_t step_up(const struct tree *tree, uint32_t id, bool old, const char **name)
{
	const struct node *node = &tree->nodes[id];

	*name = tree->names + (old ? node->old_name : node->name);
	return old ? node->old_parent : node->parent;
}

// Measures the path, and then fills it from its end.
static char *build_path(const struct tree *tree, uint32_t node, const char *last,
			tree_filter *goes_back, const void *context)
{
	size_t length = last ? 1 + strlen(last) : 0;
	const char *name;
	char *path, *at;
	uint32_t top = node;

	for (size_t depth = 0; top > TREE_ELSEWHERE; depth++) {
		// Old and new places together can put a directory inside itself.
		if (depth == tree->count)
			return NULL;
		top = step_up(tree, top, goes_back && goes_back(top, context), &name);
		length += 1 + strlen(name);
	}
	path = calloc(length + 2, 1);
	if (!path)
		return NULL;
	*path = '/';
	at = path + length;
	for (name = last; name || node > TREE_ELSEWHERE; name = NULL) {
		if (!name)
			node = step_up(tree, node, goes_back && goes_back(node, context), &name);
		at -= strlen(name);
		memcpy(at, name, strlen(name)); // NOLINT(bugprone-not-null-terminated-result)
		*--at = '/';
	}
	if (top == TREE_ELSEWHERE)
		memmove(path, path + 1, length + 1);
	return path;
}

char *tree_path(const struct tree *tree, uint32_t node, const char *name)
{
	return build_path(tree, node, name, NULL, NULL);
}

static bool always(uint32_t node, const void *context)
{
	(void)node, (void)context;
	return true;
}

char *tree_old_path(const struct tree *tree, uint32_t node)
{
	return build_path(tree, node, NULL, always, NULL);
}

char *tree_mixed_path(const struct tree *tree, uint32_t node, tree_filter *goes_back,
		      const void *context)
{
	char *path = build_path(tree, node, NULL, goes_back, context);

	return path ? path : tree_old_path(tree, node);
}
