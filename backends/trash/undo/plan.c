// SPDX-License-Identifier: MIT
#include "backends/trash/undo/planner.h"

#include "backends/trash/journal/catalog.h"
#include "backends/trash/journal/database.h"
#include "backends/trash/journal/runs.h"
#include "backends/trash/undo/git.h"
#include "backends/trash/undo/trace.h"
#include "backends/trash/undo/writers.h"
#include "common/array.h"
#include "common/path.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

void plan_depend(struct plan *plan, uint32_t node, uint32_t on)
{
	struct dependency *dependency = ARRAY_PUSH(plan->dependencies, plan->dependency_count);

	if (dependency)
		*dependency = (struct dependency){ node, on };
	else
		plan->net.tree.failed = true;
}

bool plan_covers(const struct plan *plan, const char *path)
{
	for (size_t i = 0; i < plan->span->path_count; i++)
		if (path_within(path, plan->span->paths[i]))
			return true;
	return plan->span->path_count == 0;
}

static bool is_in_span(const struct kept *kept, const void *context)
{
	const struct plan *plan = context;
	const struct selection *selection = &plan->summary.selection;
	// A step's id may be a moment later than its first entry.
	int64_t time = MAX(kept->entry.time, ID_TO_TIME(operation_step(kept->operation)));

	return (kept_stands(kept) || plan->flags & PLAN_HISTORY) && time >= selection->since &&
	       (!selection->redone_by || kept->redone_by == selection->redone_by);
}

static int add_later(uint64_t op, void *context)
{
	struct plan *plan = context;

	if (ids_have(&plan->summary.selection.operations, op))
		return 0;
	return timeline_add(&plan->net.timeline, op, NULL, NULL) < 0 && errno != ENOENT ? -1 : 0;
}

// Adds the operations that came between or after the span's, and may have touched the same paths.
static int load_later(struct plan *plan)
{
	const struct timeline *timeline = &plan->net.timeline;
	const struct ids *span = &plan->summary.selection.operations;
	char *scope = strdup(timeline->sources[0].operation->summary.path);
	int result;

	if (!scope)
		return -1;
	for (size_t i = 1; i < timeline->source_count; i++)
		scope[path_common_length(scope, timeline->sources[i].operation->summary.path)] =
			'\0';
	result = catalog_search_ids(
		timeline->root,
		&(struct query){ .path = scope, .after = span->items[span->count - 1] }, add_later,
		plan);
	free(scope);
	return result;
}

static int take_journal(uint64_t op, struct reader reader, void *context)
{
	struct plan *plan = context;

	return timeline_add_open(&plan->net.timeline, op, reader, is_in_span, plan);
}

// Choosing the span may have filled the timeline already.
static int load(struct plan *plan, bool with_later)
{
	const struct ids *operations = &plan->summary.selection.operations;
	struct timeline *timeline = &plan->net.timeline;

	for (size_t i = timeline->source_count; i < operations->count; i++)
		if (timeline_add(timeline, operations->items[i], is_in_span, plan) < 0)
			return -1;
	for (size_t i = 0; i < timeline->source_count; i++)
		plan->summary.undone_by = MAX(plan->summary.undone_by,
					      timeline->sources[i].operation->summary.undone_by);
	if (with_later && timeline->source_count > 0 && load_later(plan) < 0)
		return -1;
	return net_build(&plan->net);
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

static void form_groups(struct plan *plan)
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

static void select_nodes(struct plan *plan)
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

// Selects what the selected nodes depend on, and marks those that are yet to be checked.
static bool begin_round(struct plan *plan)
{
	struct net *net = &plan->net;
	bool grew = true, any = false;

	while (grew) {
		grew = false;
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

static void spread_obstacles(struct plan *plan)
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
		}
		for (uint32_t id = TREE_ROOT; id < net->tree.count; id++)
			if (net_is(net, id, NODE_LEFT))
				grew |= hold_ancestors(plan, id);
	}
}

static int add_step(struct plan *plan, const struct operation *operation)
{
	plan->summary.run = operation->header.run;
	return ids_add(&plan->steps, operation_step(operation));
}

static int count_entries(struct plan *plan)
{
	struct plan_summary *summary = &plan->summary;
	const struct net *net = &plan->net;
	uint32_t source = UINT32_MAX;

	for (uint32_t number = 1; number < net->timeline.count; number++) {
		const struct event *event = &net->timeline.events[number];

		if (!(event->flags & EVENT_IN_SPAN) || !net_is(net, event->node, NODE_SELECTED))
			continue;
		if (net_is(net, event->node, NODE_REMOTE))
			summary->remote++;
		else
			summary->local += plan_is_undone(plan, event->node);
		if (event->source != source &&
		    add_step(plan, timeline_operation(&net->timeline, number)) < 0)
			return -1;
		source = event->source;
	}
	ids_sort(&plan->steps);
	summary->steps = plan->steps.items;
	summary->step_count = plan->steps.count;
	return 0;
}

static void clear(struct plan *plan)
{
	net_clear(&plan->net);
	map_clear(&plan->writers);
	map_clear(&plan->restored_paths);
	map_clear(&plan->last_on_inode);
	free(plan->dependencies);
	free(plan->changes);
	free(plan->steps.items);
	*plan = (struct plan){ plan->settings, plan->span, plan->flags,
			       .summary.selection = plan->summary.selection,
			       .net.timeline.root = plan->settings->root };
}

static int assess(struct plan *plan, bool with_later)
{
	if (load(plan, with_later) < 0)
		return -1;
	form_groups(plan);
	select_nodes(plan);
	if (plan->flags & PLAN_HISTORY) {
		begin_round(plan);
		return net_check(&plan->net);
	}
	writers_list(&plan->writers);
	writers_list_mapped(&plan->writers);
	trace_nodes(plan);
	while (begin_round(plan))
		conflicts_check(plan);
	spread_obstacles(plan);
	return net_check(&plan->net);
}

// Most spans are as they were left, which the disk shows without a look at any later journal.
static int complete(struct plan *plan, bool busy)
{
	int64_t time;

	// So that whatever is written from now on has a later time than all that the plan has seen.
	if (busy)
		usleep(FILE_TIME_LAG / 1000);
	time = sys_clock(CLOCK_REALTIME_COARSE);
	if (assess(plan, false) < 0)
		return -1;
	if (plan->wants_later) {
		clear(plan);
		if (assess(plan, true) < 0)
			return -1;
	}
	if (changes_list(plan) < 0 || count_entries(plan) < 0)
		return -1;
	plan->busy = busy;
	plan->time = time;
	return net_check(&plan->net);
}

int plan_refresh(struct plan *plan)
{
	bool busy = runs_settle(plan->settings);

	clear(plan);
	return complete(plan, busy);
}

// Whether the step before it is what the user means. One with nothing but losses for good is
// named as passed over.
static bool is_to_pass(const struct plan *plan, uint64_t *passed_over)
{
	const struct plan_summary *summary = &plan->summary;

	if (plan->span->kind != SPAN_LATEST_STEP || summary->selection.operations.count == 0 ||
	    summary->undoable_work + summary->refused > 0)
		return false;
	if (summary->unrecoverable > 0 && !*passed_over)
		*passed_over = summary->selection.id;
	return true;
}

struct plan *plan_new(const struct settings *settings, const struct span *span,
		      enum plan_flags flags, uint64_t *missing, struct fault *fault)
{
	struct plan *plan = malloc(sizeof(*plan));
	struct selection *selection;
	uint64_t before = 0, passed_over = 0;

	*missing = 0;
	if (!plan) {
		fault_errno(fault, "cannot plan the undo");
		return NULL;
	}
	*plan = (struct plan){ settings, span,
			       .flags = flags & PLAN_HISTORY ? flags | PLAN_QUICK : flags };
	selection = &plan->summary.selection;
	if (!(flags & PLAN_HISTORY))
		runs_settle(settings);
	do {
		free(selection->operations.items);
		clear(plan);
		*selection = (struct selection){ .take = take_journal, .context = plan };
		if (span_select(settings->root, span, before, selection, fault) < 0)
			goto failed;
		if (complete(plan, false) < 0) {
			fault_errno(fault, "cannot read the trash");
			goto failed;
		}
		before = selection->id;
		if (!passed_over)
			passed_over = selection->passed_over;
	} while (is_to_pass(plan, &passed_over));
	selection->passed_over = passed_over;
	return plan;
failed:
	*missing = selection->missing;
	plan_free(plan);
	return NULL;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	clear(plan);
	free(plan->summary.selection.operations.items);
	free(plan);
}

const char *plan_root(const struct plan *plan)
{
	return plan->settings->root;
}

const struct plan_summary *plan_summary(const struct plan *plan)
{
	return &plan->summary;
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
