// SPDX-License-Identifier: MIT
// What an obstacle means for a node. Not every later change is a conflict: false alarms would teach
// people to force.
#include "backends/trash/undo/planner.h"

#include "backends/trash/keep/scratch.h"
#include "common/array.h"

#include <stdlib.h>

static enum obstacle obstacle_for(enum reason reason)
{
	switch (reason) {
	case REASON_OPEN:
	case REASON_PID_FILE:
	case REASON_IN_FLIGHT:
		return OBSTACLE_IN_USE;
	case REASON_DEPENDS:
		return OBSTACLE_DEPENDS;
	case REASON_NOT_KEPT:
	case REASON_REWRITTEN:
	case REASON_PRUNED:
		return OBSTACLE_NOT_KEPT;
	case REASON_EVICTED:
		return OBSTACLE_EVICTED;
	case REASON_SANDBOX:
		return OBSTACLE_SANDBOX;
	default:
		return OBSTACLE_CHANGED_LATER;
	}
}

void plan_pass_over(struct plan *plan, uint32_t id)
{
	struct node *node = net_node(&plan->net, id);

	node->flags |= NODE_SAME | NODE_LEFT;
	node->obstacle = OBSTACLE_NONE;
	node->reason = REASON_NONE;
}

void plan_waive(struct plan *plan, uint32_t id, enum waiver waiver)
{
	if (id && map_set(&plan->waivers, id, waiver) < 0)
		plan->net.tree.failed = true;
}

enum waiver plan_waiver(const struct plan *plan, uint32_t id)
{
	return (enum waiver)map_get(&plan->waivers, id);
}

void plan_substitute(struct plan *plan, uint32_t id, char *path, char *bytes, size_t size)
{
	struct substitute *substitute =
		path && bytes ? ARRAY_PUSH(plan->substitutes, plan->substitute_count) : NULL;

	if (substitute) {
		*substitute = (struct substitute){ id, path, bytes, size };
		return;
	}
	free(path);
	free(bytes);
	plan->net.tree.failed = true;
}

static bool first_entry_is(struct plan *plan, uint32_t id, bool (*test)(const struct kept *))
{
	const struct kept kept =
		timeline_read(&plan->net.timeline, net_node(&plan->net, id)->first);

	return test(&kept);
}

static bool is_routine(const struct plan *plan, uint32_t id)
{
	return net_node(&plan->net, id)->first && net_node(&plan->net, id)->class == CLASS_ROUTINE;
}

bool plan_is_rebuildable(struct plan *plan, uint32_t id)
{
	if (net_is(&plan->net, id, NODE_IN_GROUP))
		return net_is(&plan->net, id, NODE_GIT_OBJECT);
	return is_routine(plan, id) && first_entry_is(plan, id, class_is_build_output);
}

// Such as a temporary file: nothing needs it back, but what it holds now may be someone's work.
static bool is_incidental(struct plan *plan, uint32_t id)
{
	return is_routine(plan, id) && (!net_is(&plan->net, id, NODE_IN_GROUP) ||
					first_entry_is(plan, id, class_is_git_fetched));
}

// Such as the .claude that a sandbox has made: what was put there since is not build output.
static bool is_placeholder(struct plan *plan, uint32_t id)
{
	char *path = tree_path(&plan->net.tree, id, NULL);
	const struct kept first =
		timeline_read(&plan->net.timeline, net_node(&plan->net, id)->first);
	bool found = path && first.entry.flags & ENTRY_SCRATCH &&
		     !scratch_matches(plan->settings, path, &(struct statx){ .stx_mode = S_IFDIR });

	free(path);
	return found;
}

void plan_obstruct(struct plan *plan, uint32_t id, enum reason reason)
{
	struct node *node = net_node(&plan->net, id);
	enum obstacle obstacle = obstacle_for(reason);

	if (node->flags & NODE_LEFT)
		return;
	if (obstacle == OBSTACLE_CHANGED_LATER && plan_is_rebuildable(plan, id)) {
		if (reason == REASON_HOLDS_LATER && is_placeholder(plan, id))
			plan_pass_over(plan, id);
		return;
	}
	plan->wants_later |= obstacle == OBSTACLE_CHANGED_LATER;
	if ((obstacle == OBSTACLE_CHANGED_LATER || obstacle == OBSTACLE_DEPENDS) &&
	    !(plan->flags & PLAN_FORCE) && is_incidental(plan, id)) {
		plan_pass_over(plan, id);
		return;
	}
	if (!node->obstacle || !obstacle_is_conflict(obstacle)) {
		node->obstacle = obstacle;
		node->reason = reason;
	}
	// An entry whose call is yet to be made must stay pending, or the call would go unkept.
	if (!(plan->flags & PLAN_FORCE) || !obstacle_is_conflict(obstacle) ||
	    reason == REASON_DEPENDS || reason == REASON_IN_FLIGHT)
		node->flags |= NODE_LEFT;
}
