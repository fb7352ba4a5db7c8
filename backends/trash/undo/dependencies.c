// SPDX-License-Identifier: MIT
// Which nodes go back only together: the files of a git directory or of a database, a file and the
// one that took its name, a new directory and its contents.
#include "backends/trash/undo/planner.h"

#include "backends/trash/journal/database.h"
#include "backends/trash/undo/git.h"
#include "common/array.h"
#include "common/path.h"

#include <stdlib.h>

void plan_depend(struct plan *plan, uint32_t node, uint32_t on)
{
	struct dependency *dependency = ARRAY_PUSH(plan->dependencies, plan->dependency_count);

	if (dependency)
		*dependency = (struct dependency){ node, on };
	else
		plan->net.tree.failed = true;
}

static bool holds_repository_or_database(const struct net *net, uint32_t id)
{
	char *path = tree_path(&net->tree, id, NULL);
	bool found = path && (git_is_directory(path) || database_is_directory(path));

	free(path);
	return found;
}

static bool takes_part(const struct net *net, uint32_t id)
{
	return net_kind(net, id) != CHANGE_NONE || net_is(net, id, NODE_REPLACEMENT | NODE_PINNED);
}

static void join(struct plan *plan, uint32_t member, uint32_t group)
{
	net_node(&plan->net, member)->flags |= NODE_IN_GROUP;
	plan_depend(plan, member, group);
	plan_depend(plan, group, member);
}

// A submodule's git directory lies within its parent's.
static bool is_object_store(const struct net *net, uint32_t id)
{
	char *parent;
	bool found;

	if (strcmp(tree_name(&net->tree, id), "objects") != 0 || net_is(net, id, NODE_CREATED))
		return false;
	parent = tree_path(&net->tree, net_node(net, id)->parent, NULL);
	found = parent && git_is_directory(parent);
	free(parent);
	return found;
}

static void form_group(struct plan *plan, uint32_t group)
{
	struct net *net = &plan->net;

	net_node(net, group)->flags |= NODE_GROUP;
	for (uint32_t id = group; (id = tree_next(&net->tree, id, group, true));) {
		// Objects are named by their contents, so new ones harm nothing, and a later commit
		// may need them.
		if (net_is(net, net_node(net, id)->parent, NODE_GIT_OBJECT) ||
		    is_object_store(net, id))
			net_node(net, id)->flags |= NODE_GIT_OBJECT;
		if (takes_part(net, id))
			join(plan, id, group);
	}
}

// An SQLite database is its file and those beside it.
static void join_database(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	char name[NAME_MAX + 1];
	struct text text = TEXT_OVER(name);
	uint32_t parent = net_node(net, id)->parent, database;

	text_add(&text, tree_name(&net->tree, id));
	text_cut(&text, database_path_length(name));
	database = tree_find(&net->tree, parent, name, text.length);
	if (!database)
		database = tree_add(&net->tree, parent, name, text.length);
	net_node(net, database)->flags |= NODE_IN_GROUP;
	join(plan, id, database);
}

void dependencies_form_groups(struct plan *plan)
{
	struct net *net = &plan->net;

	for (uint32_t id = TREE_ROOT; id;) {
		const char *name = tree_name(&net->tree, id);
		bool group =
			net_node(net, id)->child &&
			(path_is_git_directory(name) ||
			 (!net_is(net, id, NODE_GONE) && holds_repository_or_database(net, id)));

		if (group)
			form_group(plan, id);
		else if (name[database_path_length(name)] && takes_part(net, id) &&
			 !net_is(net, id, NODE_DIRECTORY) && net_node(net, id)->class == CLASS_WORK)
			join_database(plan, id);
		id = tree_next(&net->tree, id, TREE_ROOT, !group);
	}
}

static bool is_in_selected_creation(const struct net *net, uint32_t directory)
{
	for (; net_is(net, directory, NODE_CREATED); directory = net_node(net, directory)->parent)
		if (net_is(net, directory, NODE_SELECTED))
			return true;
	return false;
}

static uint64_t key_of(uint32_t parent, const char *name)
{
	return tree_slot_key(parent, name, strlen(name));
}

// Notes the slot that the node goes back to, and with the name "" its directory. Returns the node
// that has moved there and is not yet selected, or 0.
static uint32_t reclaim(struct net *net, uint32_t id, struct map *reclaimed)
{
	const struct node *node = net_node(net, id);
	const char *name = net->tree.names + node->old_name;
	uint32_t occupant;

	if ((node->flags & (NODE_SELECTED | NODE_CREATED)) != NODE_SELECTED ||
	    !(node->flags & (NODE_MOVED | NODE_REMOVED)))
		return 0;
	if (map_set(reclaimed, key_of(node->old_parent, ""), 1) < 0 ||
	    map_set(reclaimed, key_of(node->old_parent, name), 1) < 0)
		net->tree.failed = true;
	occupant = tree_find(&net->tree, node->old_parent, name, strlen(name));
	return net_is(net, occupant, NODE_MOVED) &&
			       !net_is(net, occupant, NODE_SELECTED | NODE_GONE | NODE_CREATED)
		       ? occupant
		       : 0;
}

// Follows a chain of renames to its end, where each link would otherwise take a round of its own.
static void list_reclaimed(struct net *net, struct map *reclaimed)
{
	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++)
		for (uint32_t link = id; (link = reclaim(net, link, reclaimed));)
			net_node(net, link)->flags |= NODE_SELECTED;
}

static bool leaves_reclaimed(struct net *net, uint32_t number, const struct map *reclaimed)
{
	const struct event *event = &net->timeline.events[number];

	return net_is(net, event->node, NODE_MOVED) &&
	       map_get(reclaimed, key_of(event->parent, "")) &&
	       map_get(reclaimed,
		       key_of(event->parent,
			      path_name(timeline_read(&net->timeline, number).entry.path)));
}

// A node goes back the way it came, so it cannot be left for later if this undo closes that way: by
// giving a path on it back to its first owner, or by taking away a new directory.
static bool select_visitors(struct plan *plan)
{
	struct net *net = &plan->net;
	struct map reclaimed = { 0 };
	bool grew = false;

	list_reclaimed(net, &reclaimed);
	for (uint32_t number = 1; number < net->timeline.count; number++) {
		const struct event *event = &net->timeline.events[number];
		struct node *node = net_node(net, event->node);

		if (!(event->flags & EVENT_IN_SPAN) || !event->node ||
		    node->flags & NODE_SELECTED || net_is_disposable(net, event->node))
			continue;
		if (is_in_selected_creation(net, event->parent) ||
		    is_in_selected_creation(net, node->parent) ||
		    leaves_reclaimed(net, number, &reclaimed)) {
			node->flags |= NODE_SELECTED;
			grew = true;
		}
	}
	map_clear(&reclaimed);
	return grew;
}

bool dependencies_begin_round(struct plan *plan)
{
	struct net *net = &plan->net;
	bool grew = true, any = false;

	while (grew) {
		grew = plan->span->path_count > 0 && !(plan->flags & PLAN_HISTORY) &&
		       select_visitors(plan);
		for (size_t i = 0; i < plan->dependency_count; i++) {
			struct dependency edge = plan->dependencies[i];

			if (net_is(net, edge.node, NODE_SELECTED) &&
			    !net_is(net, edge.on, NODE_SELECTED)) {
				net_node(net, edge.on)->flags |= NODE_SELECTED;
				grew = true;
			}
		}
	}
	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++) {
		struct node *node = net_node(net, id);

		node->flags &= ~(uint32_t)NODE_CHECKING;
		if ((node->flags & (NODE_SELECTED | NODE_CHECKED)) == NODE_SELECTED) {
			node->flags |= NODE_CHECKING | NODE_CHECKED;
			any = true;
		}
	}
	return any;
}

// What stays must keep its path, so the directories above it are neither moved nor removed.
static bool hold_ancestors(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	bool moves = obstacle_is_conflict(net_node(net, id)->obstacle), grew = false;

	if (net_is(net, id, NODE_GONE))
		return false;
	while ((id = net_node(net, id)->parent)) {
		if (!plan_is_undone(plan, id) ||
		    !net_is(net, id, NODE_CREATED | (moves ? NODE_MOVED : 0)))
			continue;
		if (net_is(net, id, NODE_CREATED))
			net_node(net, id)->flags |= NODE_LEFT;
		else
			plan_obstruct(plan, id, REASON_HOLDS_LATER);
		grew |= net_is(net, id, NODE_LEFT);
	}
	return grew;
}

// A new directory that stays keeps the earlier one from its path. Were its files to go all the
// same, the user would have neither.
static bool hold_contents(struct plan *plan, struct dependency edge)
{
	struct net *net = &plan->net;
	const uint32_t wanted = NODE_CREATED | NODE_DIRECTORY | NODE_LEFT;
	bool grew = false;

	if ((net_node(net, edge.on)->flags & (wanted | NODE_GROUP | NODE_IN_GROUP)) != wanted ||
	    !net_is(net, edge.node, NODE_SELECTED) || net_is(net, edge.node, NODE_CREATED))
		return false;
	for (uint32_t id = edge.on; (id = tree_next(&net->tree, id, edge.on, true));) {
		if (!plan_is_undone(plan, id) || net_is(net, id, NODE_GONE))
			continue;
		if (net_is(net, id, NODE_CREATED))
			net_node(net, id)->flags |= NODE_LEFT;
		else
			plan_obstruct(plan, id, REASON_DEPENDS);
		grew = true;
	}
	return grew;
}

static uint64_t slot_key(const struct net *net, uint32_t id)
{
	return key_of(net_node(net, id)->parent, tree_name(&net->tree, id));
}

static bool is_in_left_group(const struct net *net, uint32_t id)
{
	while ((id = net_node(net, id)->parent))
		if (net_is(net, id, NODE_GROUP))
			return net_is(net, id, NODE_LEFT);
	return false;
}

// A version that the span both made and removed takes no work, so its entries would be marked as
// undone. Where its path stays as it is, they must stand: a later undo of fewer steps needs them.
static void hold_middle_versions(struct plan *plan)
{
	struct net *net = &plan->net;
	struct map left = { 0 };

	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++)
		if (net_is(net, id, NODE_LEFT) && map_set(&left, slot_key(net, id), 1) < 0)
			net->tree.failed = true;
	for (uint32_t id = TREE_ROOT; id < net->tree.count && left.count > 0; id++)
		if (net_is(net, id, NODE_REMOVED) && net_is(net, id, NODE_CREATED) &&
		    net_kind(net, id) == CHANGE_NONE && plan_is_undone(plan, id) &&
		    (map_get(&left, slot_key(net, id)) || is_in_left_group(net, id)))
			net_node(net, id)->flags |= NODE_LEFT;
	map_clear(&left);
}

void dependencies_spread_obstacles(struct plan *plan)
{
	struct net *net = &plan->net;

	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < plan->dependency_count; i++) {
			struct dependency edge = plan->dependencies[i];
			// A group does not wait for a member that the span left as it found it.
			bool matters = !net_is(net, edge.on, NODE_SAME) ||
				       !net_is(net, edge.node, NODE_GROUP);

			if (matters && net_is(net, edge.on, NODE_LEFT) &&
			    plan_is_undone(plan, edge.node)) {
				plan_obstruct(plan, edge.node, REASON_DEPENDS);
				grew = true;
			}
			grew |= hold_contents(plan, edge);
		}
		for (uint32_t id = TREE_ROOT; id < net->tree.count; id++)
			if (net_is(net, id, NODE_LEFT))
				grew |= hold_ancestors(plan, id);
	}
	hold_middle_versions(plan);
}
