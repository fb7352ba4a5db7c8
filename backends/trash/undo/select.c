// SPDX-License-Identifier: MIT
// Which nodes the user has asked for, by the span's paths and the plan's flags.
#include "backends/trash/undo/planner.h"

#include "common/path.h"

#include <stdlib.h>

bool plan_covers(const struct plan *plan, const char *path)
{
	for (size_t i = 0; i < plan->span->path_count; i++)
		if (path_within(path, plan->span->paths[i]))
			return true;
	return plan->span->path_count == 0;
}

// A path that is named within a removed tree gets a node, and is all that comes out of the tree.
static void select_inside(struct plan *plan, uint32_t tree, const char *inside)
{
	struct net *net = &plan->net;
	uint32_t id = tree_find_path(&net->tree, tree, inside);
	struct blob blob;

	if (!id)
		id = tree_reach(&net->tree, tree, inside, strlen(inside));
	if (net_holder(net, id) != tree || versions_find_in_holder(plan, id, &blob) < 0)
		return;
	blob_close(&blob);
	net_node(net, id)->flags |= NODE_SELECTED;
	net_node(net, tree)->flags |= NODE_PARTIAL;
}

static bool is_named(struct plan *plan, uint32_t id)
{
	const struct span *span = plan->span;
	struct net *net = &plan->net;
	char *before = tree_old_path(&net->tree, id), *now = tree_path(&net->tree, id, NULL);
	bool named = before && now && (plan_covers(plan, before) || plan_covers(plan, now));

	for (size_t i = 0; now && !named && net_is(net, id, NODE_TREE) && i < span->path_count; i++)
		if (path_within(span->paths[i], now))
			select_inside(plan, id, span->paths[i] + strlen(now));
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
