// SPDX-License-Identifier: MIT
// Which nodes the user has asked for, by the span's paths and the plan's flags.
#include "backends/trash/undo/planner.h"

#include "common/path.h"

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

struct removed_tree {
	struct plan *plan;
	uint32_t node;
	const char *path;
};

// A path that is named within a removed tree gets a node, and is all that comes out of the tree.
static int select_inside(const char *const *named, void *context)
{
	const struct removed_tree *removed = context;
	const char *inside = *named + strlen(removed->path);
	struct plan *plan = removed->plan;
	struct net *net = &plan->net;
	uint32_t tree = removed->node;
	uint32_t id = tree_find_path(&net->tree, tree, inside);
	struct blob blob;

	if (!id)
		id = tree_reach(&net->tree, tree, inside, strlen(inside));
	if (net_holder(net, id) != tree || versions_find_in_holder(plan, id, &blob) < 0)
		return 0;
	blob_close(&blob);
	net_node(net, id)->flags |= NODE_SELECTED;
	net_node(net, tree)->flags |= NODE_PARTIAL;
	return 0;
}

static bool is_named(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	char *before = tree_old_path(&net->tree, id), *now = tree_path(&net->tree, id, NULL);
	bool named = before && now && (plan_covers(plan, before) || plan_covers(plan, now));

	// No named path holds it, so those that are near lie below it.
	if (before && now && !named && net_is(net, id, NODE_TREE))
		path_set_each_near(&plan->paths, now, select_inside,
				   &(struct removed_tree){ plan, id, now });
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
		} else {
			net_node(net, id)->flags |= NODE_EXCLUDED;
			plan->summary.housekeeping += net_kind(net, id) != CHANGE_NONE;
		}
	}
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
