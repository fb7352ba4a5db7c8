// SPDX-License-Identifier: MIT
// The changes of a plan as the user sees them: a directory that went or came whole is one, and so
// is all that happened in a git directory or in a database's data directory.
#include "backends/trash/undo/planner.h"

#include "backends/trash/undo/lost.h"
#include "backends/trash/undo/merge.h"
#include "common/array.h"
#include "common/path.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const reasons[] = {
	[REASON_NONE] = "",
	[REASON_CHANGED] = "it was changed afterwards",
	[REASON_DIVERGED] = "someone else changed it in between",
	[REASON_MISSING] = "it was moved or removed afterwards",
	[REASON_OCCUPIED] = "something else has been put there since",
	[REASON_NO_DIRECTORY] = "a directory above it has been replaced since",
	[REASON_UNREACHABLE] = "a directory above it has been made unreadable since",
	[REASON_HOLDS_LATER] = "it holds later work",
	[REASON_OPEN] = "a running program has it open for writing",
	[REASON_PID_FILE] = "it belongs to a program that is still running",
	[REASON_IN_FLIGHT] = "a running program is changing it",
	[REASON_CHECKED_OUT] = "a branch that would be moved or removed has been checked out since",
	[REASON_BRANCH_MOVED] =
		"the branch that HEAD would go back to has been moved or deleted since",
	[REASON_DEPENDS] = "it goes back only together with something that cannot",
	[REASON_NOT_KEPT] = "it was not kept",
	[REASON_REWRITTEN] =
		"it was only appended to, so no copy was kept, and it has been rewritten or removed since",
	[REASON_PRUNED] =
		"git has since pruned what it would bring back; if a later step did that, undo that one too",
	[REASON_EVICTED] = "it was evicted from the trash, or deleted there",
	[REASON_SANDBOX] = "it lay on a sandbox's own volume",
};

// What a change adds up to, over the nodes that are folded into it.
struct extent {
	enum change_class class;
	uint32_t first;      // event
	uint32_t obstructed; // the node whose obstacle is shown
	uint64_t files, size;
	bool shown;
};

static bool is_repository(const struct net *net, uint32_t id)
{
	return net_is(net, id, NODE_GROUP) &&
	       !net_is(net, id, NODE_GONE | NODE_CREATED | NODE_MOVED);
}

// What is named or obstructed inside a removed tree has a node, and no event of its own.
static enum change_kind kind_of(const struct net *net, uint32_t id)
{
	if (is_repository(net, id))
		return CHANGE_REPOSITORY;
	if (!net_node(net, id)->first && net_holder(net, id))
		return CHANGE_REMOVED;
	return net_kind(net, id);
}

static bool is_in_group(const struct net *net, uint32_t id)
{
	while ((id = net_node(net, id)->parent))
		if (net_is(net, id, NODE_GROUP))
			return true;
	return false;
}

bool changes_is_folded(const struct plan *plan, uint32_t id)
{
	const struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	uint32_t top = node->parent;

	if (is_in_group(net, id))
		return true;
	if (node->obstacle && node->reason != REASON_DEPENDS &&
	    (obstacle_is_conflict(node->obstacle) || node->reason != net_node(net, top)->reason))
		return false;
	if (node->flags & NODE_CREATED && !(node->flags & NODE_GONE))
		return net_is(net, top, NODE_CREATED) && plan_is_undone(plan, top) &&
		       plan_waiver(plan, top) != WAIVE_ALL;
	while (net_is(net, top, NODE_GONE) && !net_node(net, top)->first &&
	       !net_is(net, top, NODE_SELECTED))
		top = net_node(net, top)->parent;
	return !net_has_moved(net, id) && kind_of(net, top) == CHANGE_REMOVED &&
	       net_is(net, top, NODE_SELECTED) && !net_is(net, top, NODE_PARTIAL) &&
	       (!node->obstacle || net_node(net, top)->obstacle);
}

// A repository in which nothing else has changed is not shown.
static bool is_git_bookkeeping(struct net *net, uint32_t id)
{
	struct kept kept;

	if (net_is(net, id, NODE_GIT_OBJECT))
		return net_is(net, id, NODE_CREATED);
	if (!net_is(net, id, NODE_IN_GROUP) || net_node(net, id)->class != CLASS_ROUTINE)
		return false;
	kept = timeline_read(&net->timeline, net_node(net, id)->last);
	return class_is_git_bookkeeping(&kept);
}

static void add_node(struct plan *plan, uint32_t id, struct extent *extent)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	uint32_t replacement = net_replacement(net, id);
	enum change_class class = node->class;
	struct change_tally tally = { 0 };

	if (node->flags & NODE_SAME || !(node->flags & NODE_SELECTED))
		return;
	// The cause is worth more than what follows from it.
	for (uint32_t part = id; part; part = part == id ? replacement : 0)
		if (net_node(net, part)->obstacle &&
		    (!net_node(net, extent->obstructed)->reason ||
		     net_node(net, extent->obstructed)->reason == REASON_DEPENDS))
			extent->obstructed = part;
	if (net_kind(net, id) == CHANGE_NONE || is_git_bookkeeping(net, id))
		return;
	net_count(net, id, &tally);
	extent->files += tally.removed + tally.changed + tally.created + tally.not_kept;
	extent->size += tally.size;
	if (replacement && net_node(net, replacement)->class > class && class != CLASS_ROUTINE)
		class = net_node(net, replacement)->class;
	extent->class = class > extent->class ? class : extent->class;
	if (!extent->first || node->first < extent->first)
		extent->first = node->first;
	extent->shown = true;
}

static struct extent measure(struct plan *plan, uint32_t top)
{
	struct net *net = &plan->net;
	enum change_kind kind = kind_of(net, top);
	bool folds = kind == CHANGE_REMOVED || kind == CHANGE_CREATED || kind == CHANGE_REPOSITORY;
	struct extent extent = { 0 };

	add_node(plan, top, &extent);
	for (uint32_t id = tree_next(&net->tree, top, top, folds); id;) {
		bool folded = changes_is_folded(plan, id);

		if (folded)
			add_node(plan, id, &extent);
		id = tree_next(&net->tree, id, top, folded);
	}
	if (kind == CHANGE_REMOVED && !net_node(net, top)->first) {
		const struct node *holder = net_node(net, net_holder(net, top));

		extent.class = holder->class;
		extent.first = holder->last;
		extent.shown = true;
	}
	// A new directory that stays for a file in it: the file is the conflict.
	if (net_is(net, top, NODE_LEFT) && !extent.obstructed)
		extent.shown = false;
	return extent;
}

// The rank of a change in the listing, lowest first.
static unsigned rank_of(const struct node *node)
{
	if (obstacle_is_conflict(node->obstacle))
		return 0;
	return node->flags & NODE_LOST ? 1 : 2 + CLASS_WORK - node->class;
}

static int by_rank(const void *a, const void *b, void *net)
{
	const struct node *left = net_node(net, *(const uint32_t *)a);
	const struct node *right = net_node(net, *(const uint32_t *)b);

	if (rank_of(left) != rank_of(right))
		return rank_of(left) < rank_of(right) ? -1 : 1;
	return (left->last < right->last) - (left->last > right->last);
}

static int list_change(struct plan *plan, uint32_t id)
{
	struct extent extent = measure(plan, id);
	struct node *node = net_node(&plan->net, id);
	uint32_t *change;

	if (!extent.shown)
		return 0;
	change = ARRAY_PUSH(plan->changes, plan->change_count);
	if (!change)
		return -1;
	*change = id;
	node->flags |= NODE_LISTED;
	node->class = extent.class;
	node->obstacle = net_node(&plan->net, extent.obstructed)->obstacle;
	plan->summary.refused +=
		net_node(&plan->net, extent.obstructed)->reason == REASON_REWRITTEN;
	return 0;
}

static void count_change(struct plan_summary *summary, const struct node *node)
{
	summary->changes++;
	summary->work += node->class == CLASS_WORK;
	summary->conflicts += obstacle_is_conflict(node->obstacle);
	if (node->obstacle == OBSTACLE_NOT_KEPT || node->obstacle == OBSTACLE_EVICTED)
		summary->unrecoverable += node->class == CLASS_WORK;
	else if (node->obstacle != OBSTACLE_SANDBOX)
		summary->undoable_work += node->class == CLASS_WORK;
}

static bool is_effect(const struct plan *plan, uint32_t number)
{
	const struct event *event = &plan->net.timeline.events[number];

	return event->kind == RECORD_EFFECT && event->flags & EVENT_IN_SPAN &&
	       plan->span->path_count == 0;
}

int changes_list(struct plan *plan)
{
	struct net *net = &plan->net;

	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++)
		if (net_is(net, id, NODE_SELECTED) && !net_is(net, id, NODE_PARTIAL) &&
		    kind_of(net, id) != CHANGE_NONE && !changes_is_folded(plan, id) &&
		    list_change(plan, id) < 0)
			return -1;
	for (uint32_t number = 1; number < net->timeline.count; number++)
		plan->summary.effects += is_effect(plan, number);
	if (!(plan->flags & PLAN_QUICK))
		lost_mark(plan);
	for (size_t i = 0; i < plan->change_count; i++)
		count_change(&plan->summary, net_node(net, plan->changes[i]));
	if (plan->change_count > 0)
		qsort_r(plan->changes, plan->change_count, sizeof(*plan->changes), by_rank, net);
	return 0;
}

void changes_describe(struct plan *plan)
{
	for (size_t i = 0; i < plan->change_count && !(plan->flags & PLAN_QUICK); i++)
		if (is_repository(&plan->net, plan->changes[i]))
			repository_describe(plan, plan->changes[i], NULL);
}

static struct change change_of_event(struct plan *plan, uint32_t number)
{
	const struct kept kept = timeline_read(&plan->net.timeline, number);
	const struct header *header = &kept.operation->header;

	return (struct change){ .path = kept.entry.path,
				.mode = kept.entry.mode,
				.step = operation_step(kept.operation),
				.op = kept.operation->id,
				.number = kept.number,
				.time = kept.entry.time,
				.command = *header->step_command ? header->step_command
								 : header->command,
				.remote = kept.entry.flags & ENTRY_REMOTE,
				.reason = "",
				.note = kept.kind == RECORD_EFFECT ? kept.entry.detail : "" };
}

// Whether it is a new or moved directory that stays, while something in it is undone.
static bool is_undone_inside(const struct plan *plan, uint32_t top)
{
	const struct net *net = &plan->net;

	if (!net_is(net, top, NODE_CREATED | NODE_MOVED) || plan_is_undone(plan, top))
		return false;
	for (uint32_t id = top; (id = tree_next(&net->tree, id, top, true));)
		if (plan_is_undone(plan, id) && !net_is(net, id, NODE_SAME) &&
		    (net_kind(net, id) != CHANGE_NONE || net_is(net, id, NODE_REPLACEMENT)))
			return true;
	return false;
}

static void explain(struct plan *plan, uint32_t top, uint32_t id, struct text *reason)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	bool is_about_whole = is_repository(net, top) && node->reason != REASON_CHECKED_OUT &&
			      node->reason != REASON_BRANCH_MOVED;
	char step[ID_SIZE];

	if (node->reason == REASON_NOT_KEPT) {
		const struct kept kept = timeline_read(&net->timeline, node->last);

		if (kept.kind == RECORD_LOST && *kept.entry.detail) {
			text_add(reason, kept.entry.detail);
			return;
		}
	}
	if (is_about_whole && node->obstacle == OBSTACLE_CHANGED_LATER)
		text_add(reason, "it was changed afterwards, and goes back only whole");
	else if (is_about_whole && node->obstacle == OBSTACLE_IN_USE)
		text_add(reason, "a running program is using it, and it goes back only whole");
	else
		text_add(reason, reasons[node->reason]);
	if (node->reason == REASON_HOLDS_LATER && is_undone_inside(plan, id))
		text_add(reason, ", so only the changes inside it are undone");
	if (node->obstacle == OBSTACLE_CHANGED_LATER && node->next &&
	    net->timeline.events[node->latest].flags & EVENT_STANDS) {
		text_add(reason, " (step ");
		text_add(reason, id_format(step, operation_step(timeline_operation(&net->timeline,
										   node->latest))));
		text_add(reason, ")");
	}
}

// Names the step that did the harm, where that may not be the first.
static void blame(struct plan *plan, uint32_t id, struct change *change)
{
	struct change cause;
	uint32_t event = 0;

	if (change->kind == CHANGE_REPOSITORY) {
		event = repository_culprit(plan, id);
	} else if (change->kind == CHANGE_REMOVED) {
		while (!net_is(&plan->net, id, NODE_REMOVED))
			id = net_node(&plan->net, id)->parent;
		event = net_node(&plan->net, id)->last;
	}
	if (!event)
		return;
	cause = change_of_event(plan, event);
	change->step = cause.step;
	change->time = cause.time;
	change->command = cause.command;
}

static void size_from_holder(struct plan *plan, uint32_t id, struct change *change)
{
	struct note contents;
	struct blob blob;

	if (versions_find_in_holder(plan, id, &blob) < 0)
		return;
	contents = merge_measure(blob.dirfd, blob.name);
	change->mode = blob.status.stx_mode;
	change->files = contents.files;
	change->size = contents.size;
	blob_close(&blob);
}

// What an alteration changed, unless that is the mode.
static const char *describe_metadata(struct net *net, uint32_t id)
{
	const struct node *node = net_node(net, id);
	const struct entry entry = timeline_read(&net->timeline, node->first).entry;
	struct settled left;

	if (!timeline_read_settled(&net->timeline, node->last, 0, &left) || left.mode != entry.mode)
		return "";
	if (entry.flags & ENTRY_REPLACED)
		return "its extended attributes";
	if (entry.flags & ENTRY_OWNER)
		return "its owner or group";
	return entry.flags & ENTRY_TIMES ? "its times" : "";
}

static bool goes_back(uint32_t id, const void *plan)
{
	return plan_is_undone(plan, id);
}

// Where the undo puts the node, which is not its old path if a directory above it stays moved.
static char *destination_of(const struct plan *plan, uint32_t id)
{
	if (!plan_is_undone(plan, id) || plan->flags & PLAN_HISTORY)
		return tree_old_path(&plan->net.tree, id);
	return tree_mixed_path(&plan->net.tree, id, goes_back, plan);
}

static int visit_node(struct plan *plan, uint32_t id, change_visit *visit, void *context)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	const struct extent extent = measure(plan, id);
	uint32_t first = node->first ? node->first : extent.first;
	uint32_t interim = (uint32_t)map_get(&plan->lost_interim, id);
	struct change change = change_of_event(plan, interim ? interim : first);
	char reason_buffer[256];
	struct text reason = TEXT_OVER(reason_buffer);
	char *before = destination_of(plan, id), *now = tree_path(&net->tree, id, NULL);
	int result = -1;

	change.kind = kind_of(net, id);
	blame(plan, id, &change);
	change.class = node->class;
	change.path = node->flags & NODE_CREATED ? now : before;
	if (before && now && !(node->flags & (NODE_CREATED | NODE_GONE)) &&
	    strcmp(before, now) != 0)
		change.moved_to = now;
	change.files = extent.files;
	change.size = extent.size;
	change.interim = interim && net->timeline.events[interim].node == id;
	change.lost = node->flags & NODE_LOST;
	change.obstacle = node->obstacle;
	change.handle = id;
	explain(plan, id, extent.obstructed, &reason);
	change.reason = reason.bytes;
	if (change.kind == CHANGE_REPOSITORY) {
		change.mode = S_IFDIR;
		if (!(plan->flags & PLAN_QUICK))
			change.note = repository_describe(plan, id, NULL)->words;
	} else if (change.kind == CHANGE_METADATA) {
		change.note = describe_metadata(net, id);
	} else if (!node->first || (interim && !change.interim)) {
		size_from_holder(plan, id, &change);
	}
	if (before && now)
		result = visit(&change, context);
	free(before);
	free(now);
	return result;
}

int plan_each_change(struct plan *plan, change_visit *visit, void *context)
{
	int result = 0;

	for (size_t i = 0; i < plan->change_count && result == 0; i++)
		result = visit_node(plan, plan->changes[i], visit, context);
	for (size_t number = plan->net.timeline.count; number-- > 1 && result == 0;) {
		struct change change;

		if (!is_effect(plan, (uint32_t)number))
			continue;
		change = change_of_event(plan, (uint32_t)number);
		change.kind = CHANGE_EFFECT;
		change.class = CLASS_WORK;
		result = visit(&change, context);
	}
	return result == 0 ? net_check(&plan->net) : result;
}
