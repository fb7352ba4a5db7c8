// SPDX-License-Identifier: MIT
// Which nodes the user has asked for, by the span's paths and the plan's flags.
#include "backends/trash/undo/planner.h"

#include "common/path.h"

#include <stdio.h>
#include <stdlib.h>

static int holds(const char *const *named, void *path)
{
	return path_within(path, *named);
}

bool plan_covers(const struct plan *plan, const char *path)
{
	return plan->paths.count == 0 ||
	       path_set_each_near(&plan->paths, path, holds, (char *)path);
}

// A directory that went or moved whole, so that what it holds may have no nodes.
struct container {
	struct plan *plan;
	uint32_t node;
	const char *path;
};

void plan_take_in_part(struct plan *plan, uint32_t tree)
{
	// What stayed of a new tree would pass for older once its creation had been undone.
	if (!net_is(&plan->net, tree, NODE_SELECTED | NODE_CREATED))
		net_node(&plan->net, tree)->flags |= NODE_PARTIAL;
}

static bool select_from_holder(struct plan *plan, uint32_t id)
{
	struct blob blob;

	if (versions_find_in_holder(plan, id, &blob) < 0)
		return false;
	blob_close(&blob);
	net_node(&plan->net, id)->flags |= NODE_SELECTED;
	plan_take_in_part(plan, net_holder(&plan->net, id));
	return true;
}

// A path that is named within a removed tree gets a node, and is all that comes out of the tree.
static int select_inside(const char *const *named, void *context)
{
	const struct container *removed = context;
	const char *inside = *named + strlen(removed->path);
	struct net *net = &removed->plan->net;
	uint32_t id = tree_find_path(&net->tree, removed->node, inside);

	if (!id)
		id = tree_reach(&net->tree, removed->node, inside, strlen(inside));
	if (net_holder(net, id) == removed->node)
		select_from_holder(removed->plan, id);
	return 0;
}

// What is named by its old path has that path again only if the directories above it move back.
static void select_moves_above(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;

	while ((id = net_node(net, id)->old_parent)) {
		if (!net_has_moved(net, id))
			continue;
		if (net_is(net, id, NODE_TREE))
			plan_take_in_part(plan, id);
		net_node(net, id)->flags |= NODE_SELECTED;
	}
}

// Whether whatever lies at `inside` has been there since before the span.
static bool came_along(const struct net *net, uint32_t id, const char *inside)
{
	for (; id && *inside; inside += strcspn(inside + 1, "/") + 1) {
		id = tree_find(&net->tree, id, inside + 1, strcspn(inside + 1, "/"));
		if (net_is(net, id, NODE_CREATED | NODE_REMOVED) || net_has_moved(net, id))
			return false;
	}
	return true;
}

static bool is_on_disk(const struct net *net, uint32_t id)
{
	char *path = net_is(net, id, NODE_GONE) ? NULL : tree_path(&net->tree, id, NULL);
	bool found = path && path_stat(path, &(struct statx){ 0 }) == 0;

	free(path);
	return found;
}

// A path that is named within what a directory was before it moved.
static int select_carried(const char *const *named, void *context)
{
	const struct container *moved = context;
	const char *inside = *named + strlen(moved->path);
	struct net *net = &moved->plan->net;
	uint32_t id;

	if (!came_along(net, moved->node, inside))
		return 0;
	id = tree_reach(&net->tree, moved->node, inside, strlen(inside));
	if (net_holder(net, id) ? select_from_holder(moved->plan, id) : is_on_disk(net, id))
		select_moves_above(moved->plan, id);
	return 0;
}

// Such as a file that was saved by a rename, in a directory that has moved since.
static bool is_in_named_place(const struct plan *plan, uint32_t id)
{
	const struct net *net = &plan->net;
	char *directory = tree_old_path(&net->tree, net_node(net, id)->parent), *path = NULL;
	bool named = directory &&
		     asprintf(&path, "%s/%s", directory, tree_name(&net->tree, id)) >= 0 &&
		     plan_covers(plan, path);

	free(directory);
	free(path);
	return named;
}

static bool is_named(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	char *before = tree_old_path(&net->tree, id), *now = tree_path(&net->tree, id, NULL);
	bool known = before && now, has_moved = known && strcmp(before, now) != 0;
	bool is_old = !net_is(net, id, NODE_CREATED), by_old = known && plan_covers(plan, before);
	bool named =
		by_old || (has_moved && (plan_covers(plan, now) || is_in_named_place(plan, id)));

	if (by_old && is_old)
		select_moves_above(plan, id);
	// No named path holds it, so those that are near lie below it.
	if (known && !named && net_is(net, id, NODE_TREE))
		path_set_each_near(&plan->paths, now, select_inside,
				   &(struct container){ plan, id, now });
	if (has_moved && !by_old && is_old && net_is(net, id, NODE_DIRECTORY))
		path_set_each_near(&plan->paths, before, select_carried,
				   &(struct container){ plan, id, before });
	free(before);
	free(now);
	return named;
}

// A program's own state lies in hidden files, so that `belay undo ~` does not name it.
static bool names_hidden_path(const struct span *span)
{
	for (size_t i = 0; i < span->path_count; i++)
		if (strstr(span->paths[i], "/."))
			return true;
	return false;
}

static bool stays_as_new(const struct plan *plan, uint32_t id)
{
	const struct net *net = &plan->net;

	return plan->flags & PLAN_KEEP_NEW && net_is(net, id, NODE_CREATED) &&
	       !net_is(net, id, NODE_GONE) &&
	       timeline_operation(&net->timeline, net_node(net, id)->first)->header.depth == 0;
}

// A change to a file shows under all its names, so it cannot be undone beneath a later one.
static void select_other_names(struct plan *plan)
{
	struct net *net = &plan->net;
	struct map changed = { 0 }; // from an inode to the selected node that has changed it

	for (uint32_t number = 1; number < net->timeline.count; number++) {
		const struct event *event = &net->timeline.events[number];
		struct node *node = net_node(net, event->node);
		struct kept kept;
		uint32_t changer;

		if (!(event->flags & EVENT_IN_SPAN) || !event->node ||
		    node->flags & (NODE_CREATED | NODE_EXCLUDED))
			continue;
		kept = timeline_read(&net->timeline, number);
		changer = (uint32_t)map_get(&changed, kept_inode_key(&kept));
		if (changer && !(node->flags & NODE_SELECTED) && !kept_is_rename(&kept)) {
			node->flags |= NODE_SELECTED;
			plan_depend(plan, event->node, changer);
		} else if (!changer && node->flags & NODE_SELECTED && kept_is_in_place(&kept) &&
			   kept.entry.links > 1) {
			net->tree.failed |=
				map_set(&changed, kept_inode_key(&kept), event->node) < 0;
		}
	}
	map_clear(&changed);
}

void select_nodes(struct plan *plan)
{
	struct net *net = &plan->net;
	bool housekeeping = plan->flags & PLAN_ALL || names_hidden_path(plan->span);

	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++) {
		if (!net_node(net, id)->first || stays_as_new(plan, id) ||
		    (plan->span->path_count > 0 && !is_named(plan, id)))
			continue;
		if (net_node(net, id)->class > CLASS_HOUSEKEEPING || housekeeping) {
			net_node(net, id)->flags |= NODE_SELECTED;
			net_node(net, id)->flags &= ~(uint32_t)NODE_PARTIAL;
		} else {
			net_node(net, id)->flags |= NODE_EXCLUDED;
			plan->summary.housekeeping += net_kind(net, id) != CHANGE_NONE;
		}
	}
	if (plan->span->path_count > 0 && net->shared.count > 0 && !(plan->flags & PLAN_HISTORY))
		select_other_names(plan);
}

int plan_each_remote(struct plan *plan, int (*visit)(uint64_t op, size_t number, void *context),
		     void *context)
{
	const struct net *net = &plan->net;
	int result = 0;

	for (size_t number = net->timeline.count; number-- > 1 && result == 0;) {
		const struct event *event = &net->timeline.events[number];

		// The gate must know of new files that stay, or it would take them for later work.
		if (event->flags & EVENT_IN_SPAN && net_is(net, event->node, NODE_REMOTE) &&
		    (plan_is_undone(plan, event->node) ||
		     (stays_as_new(plan, event->node) &&
		      (plan->span->path_count == 0 || is_named(plan, event->node)))))
			result = visit(timeline_operation(&net->timeline, (uint32_t)number)->id,
				       event->number, context);
	}
	return result;
}
