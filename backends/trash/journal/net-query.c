// SPDX-License-Identifier: MIT
// What a built net change says of a node.
#include "backends/trash/journal/net.h"

#include "common/path.h"

#include <string.h>
#include <sys/param.h>

static uint32_t successor_of(const struct net *net, uint32_t id)
{
	const struct node *node = net_node(net, id);
	const char *name = net->tree.names + node->old_name;

	return tree_find(&net->tree, node->old_parent, name, strlen(name));
}

uint32_t net_replacement(const struct net *net, uint32_t id)
{
	const uint32_t mask = NODE_CREATED | NODE_GONE | NODE_DIRECTORY;
	uint32_t successor;

	if ((net_node(net, id)->flags & mask) != NODE_GONE || !net_node(net, id)->first ||
	    net_is(net, net_node(net, id)->old_parent, NODE_GONE))
		return 0;
	successor = successor_of(net, id);
	return (net_node(net, successor)->flags & mask) == NODE_CREATED ? successor : 0;
}

uint64_t net_count_files(const struct net *net, uint32_t top, uint32_t flags)
{
	uint64_t files = 0;

	for (uint32_t id = tree_next(&net->tree, top, top, true); id;) {
		bool present = !net_is(net, id, NODE_REMOVED);

		files += present && (net_node(net, id)->flags & (flags | NODE_DIRECTORY)) == flags;
		id = tree_next(&net->tree, id, top, present);
	}
	return files;
}

bool net_has_moved(const struct net *net, uint32_t id)
{
	const struct node *node = net_node(net, id);

	return node->flags & NODE_MOVED &&
	       (node->parent != node->old_parent ||
		strcmp(tree_name(&net->tree, id), net->tree.names + node->old_name) != 0);
}

enum change_kind net_kind(const struct net *net, uint32_t id)
{
	const struct node *node = net_node(net, id);

	if (!node->first)
		return CHANGE_NONE;
	if (node->flags & NODE_CREATED && !(node->flags & NODE_GONE))
		return node->flags & NODE_REPLACEMENT ? CHANGE_NONE : CHANGE_CREATED;
	if (node->flags & NODE_CREATED)
		return node->flags & NODE_DIVERGED && node->flags & NODE_TREE ? CHANGE_REMOVED
									      : CHANGE_NONE;
	if (node->flags & NODE_GONE)
		return net_replacement(net, id) ? CHANGE_MODIFIED : CHANGE_REMOVED;
	if (node->flags & (HAS_EARLIER_BYTES | NODE_APPENDED))
		return CHANGE_MODIFIED;
	if (net_has_moved(net, id))
		return CHANGE_MOVED;
	return node->flags & NODE_ALTERED ? CHANGE_METADATA : CHANGE_NONE;
}

uint32_t net_holder(const struct net *net, uint32_t id)
{
	if (!net_is(net, id, NODE_GONE))
		return 0;
	while (id && !net_is(net, id, NODE_REMOVED))
		id = net_node(net, id)->parent;
	return net_is(net, id, NODE_TREE) ? id : 0;
}

uint32_t net_repository(const struct net *net, uint32_t id)
{
	uint32_t found = 0;

	while ((id = net_node(net, id)->parent))
		if (path_is_git_directory(tree_name(&net->tree, id)))
			found = id;
	return net_is(net, found, NODE_CREATED | NODE_GONE | NODE_FORMAT_1) ? 0 : found;
}

static void count_removal(struct net *net, uint32_t id, struct change_tally *tally)
{
	const struct node *node = net_node(net, id);
	bool whole = node->flags & NODE_TREE;
	struct entry entry;

	// The tree's own entry has counted it, unless it was brought there.
	if (!(node->flags & NODE_REMOVED) && !net_has_moved(net, id))
		return;
	entry = timeline_read(&net->timeline, whole ? node->last : node->first).entry;
	if (whole)
		entry.files -= MIN(entry.files, net_count_files(net, id, NODE_CREATED));
	// Format 1 does not record what took its place.
	if (entry.flags & ENTRY_REPLACED && node->flags & NODE_FORMAT_1)
		tally->changed += entry.files;
	else
		tally->removed += entry.files;
	tally->directories += S_ISDIR(entry.mode);
	tally->size += entry.size;
}

void net_count(struct net *net, uint32_t id, struct change_tally *tally)
{
	const struct node *node = net_node(net, id);
	enum change_kind kind = net_kind(net, id);

	if (kind != CHANGE_NONE && kind != CHANGE_CREATED && node->flags & NODE_NOT_KEPT) {
		tally->not_kept++;
	} else if (kind == CHANGE_REMOVED) {
		count_removal(net, id, tally);
	} else if (kind == CHANGE_MODIFIED) {
		tally->changed++;
		tally->size += timeline_read(&net->timeline, node->first).entry.size;
	} else if (kind == CHANGE_CREATED && !(node->flags & NODE_DIRECTORY)) {
		tally->created++;
	} else if (kind == CHANGE_CREATED) {
		// An undo puts a tree back with one entry. An empty directory counts as itself.
		uint64_t files = timeline_read(&net->timeline, node->first).entry.files;

		tally->created += files ? files : !node->child;
	}
	tally->moved += kind == CHANGE_MOVED;
	tally->altered += kind == CHANGE_METADATA;
}

void net_add_file_node(const struct net *net, uint32_t id, struct file_nodes *nodes)
{
	if (!net_node(net, id)->first || net_is(net, id, NODE_DIRECTORY))
		return;
	if (!net_is(net, id, NODE_CREATED) && (!nodes->old || id < nodes->old))
		nodes->old = id;
	if (!net_is(net, id, NODE_GONE))
		nodes->new = id;
}

struct file_nodes net_file_nodes(const struct net *net, uint32_t directory, const char *inside)
{
	uint32_t last = directory ? tree_find_path(&net->tree, directory, inside) : 0;
	struct file_nodes nodes = { 0 };

	for (uint32_t id = last; id; id = net_node(net, id)->namesake)
		net_add_file_node(net, id, &nodes);
	return nodes;
}
