// SPDX-License-Identifier: MIT
// What the span created goes to the trash first. Then its entries are reversed, newest first, less
// those that the net change makes needless. Each entry is marked once it has been seen to, so what
// is left after a kill is a shorter span, which the next undo plans afresh.
#include "backends/trash/undo/undo.h"

#include "backends/trash/journal/prefix.h"
#include "backends/trash/undo/redo.h"
#include "backends/trash/undo/retrace.h"
#include "backends/trash/undo/rewrite.h"
#include "backends/trash/undo/touch.h"
#include "common/path.h"

#include <stdlib.h>

// In undoing->counted.
enum counted {
	COUNTED_RESTORE = 1 << 0,
	COUNTED_MOVE = 1 << 1,
	COUNTED_REPOSITORY = 1 << 2,
};

static bool is_blocked(const struct undoing *undoing, const char *path)
{
	struct prefix prefix = PREFIXES_OF(path);

	if (undoing->blocked.count == 0)
		return false;
	while (prefix_next(&prefix))
		if (map_get(&undoing->blocked, prefix.hash))
			return true;
	return map_get(&undoing->above, prefix.hash);
}

// Were an earlier entry to go ahead, the next attempt would lay the later version over it, or put
// it in a directory that has been moved away.
static void block(struct undoing *undoing, const char *path)
{
	for (struct prefix prefix = PREFIXES_OF(path); prefix_next(&prefix);)
		map_set(*prefix.rest ? &undoing->above : &undoing->blocked, prefix.hash, 1);
}

// The repair counts each file that it moves, where the user wants to hear of the net change: a
// version that made way for the earlier one was not trashed, and git's own files are one
// repository.
static void count_as_net(struct undoing *undoing, uint32_t id, const struct outcome *before)
{
	const struct net *net = undoing->net;
	const struct node *node = net_node(net, id);
	struct outcome *totals = &undoing->repair.totals;
	uint32_t repository = node->flags & NODE_IN_GROUP ? net_repository(net, id) : 0;
	bool in_tree = (node->flags & (NODE_GONE | NODE_REMOVED)) == NODE_GONE;
	uint64_t seen = map_get(&undoing->counted, id);

	if (net_is(net, repository, NODE_LISTED) && !map_get(&undoing->counted, repository)) {
		map_set(&undoing->counted, repository, COUNTED_REPOSITORY);
		totals->repositories++;
	}
	if (repository || net_kind(net, id) != CHANGE_CREATED)
		totals->displaced = before->displaced;
	if (repository || node->flags & (NODE_GONE | NODE_CREATED) || seen & COUNTED_MOVE)
		totals->moved = before->moved;
	if (repository)
		totals->directories = before->directories;
	if (repository || in_tree || node->flags & NODE_SAME || seen & COUNTED_RESTORE)
		totals->restored = before->restored;
	seen |= totals->moved > before->moved ? COUNTED_MOVE : 0;
	seen |= totals->restored > before->restored ? COUNTED_RESTORE : 0;
	if (seen && node->first != node->last)
		map_set(&undoing->counted, id, seen);
}

static void dispose_of(struct undoing *undoing, uint32_t id)
{
	struct repair *repair = &undoing->repair;
	const struct kept kept =
		timeline_read(&undoing->net->timeline, net_node(undoing->net, id)->last);
	char *path = tree_path(&undoing->net->tree, id, NULL);
	const struct outcome before = repair->totals;
	struct statx status;
	int result = path ? repair_check_volume(repair, &kept.entry) : -1;

	if (result == 0)
		result = retrace_check_untouched(undoing, path);
	if (result == 0 && (path_stat(path, &status) == 0 || errno == EACCES))
		result = repair_enter(repair, path) < 0 ? -1 : repair_clear(repair);
	if (result < 0) {
		repair_report(repair, path ? path : kept.entry.path, errno);
		block(undoing, path ? path : "/");
	}
	count_as_net(undoing, id, &before);
	retrace_finish_place(repair);
	free(path);
}

// Sends to the trash what the span created below `top`, a directory with all that is in it.
static void dispose_below(struct undoing *undoing, uint32_t top)
{
	const struct net *net = undoing->net;

	for (uint32_t id = tree_next(&net->tree, top, top, true); id;) {
		bool present = !net_is(net, id, NODE_REMOVED);
		bool harmless =
			net_is(net, id, NODE_GIT_OBJECT) && !net_is(net, id, NODE_REPLACEMENT);
		bool goes = present && !harmless && net_is_disposable(net, id) &&
			    plan_is_undone(undoing->plan, id) &&
			    plan_waiver(undoing->plan, id) != WAIVE_ALL;

		if (goes)
			dispose_of(undoing, id);
		id = tree_next(&net->tree, id, top, present && !goes);
	}
}

static void undo_event(struct undoing *undoing, uint32_t number)
{
	struct net *net = undoing->net;
	const struct event *event = &net->timeline.events[number];
	const struct kept kept = timeline_read_into(&net->timeline, number, &undoing->line);
	char *now = tree_path(&net->tree, event->node, NULL);
	char *source = tree_path(&net->tree, event->parent, path_name(kept.entry.path));
	const char *path = kept_is_rename(&kept) ? source : now;
	const struct outcome before = undoing->repair.totals;
	bool stays = true;

	if (!now || !source || net_check(net) < 0) {
		repair_report(&undoing->repair, kept.entry.path, errno);
	} else if (is_blocked(undoing, path) || is_blocked(undoing, now)) {
		undoing->repair.totals.problems += retrace_is_needed(undoing, event);
	} else if (retrace_event(undoing, event, &kept, path, now) < 0) {
		stays = errno != ENOENT;
		repair_report(&undoing->repair, path, errno);
	} else {
		stays = false;
		count_as_net(undoing, event->node, &before);
		if (kept.entry.flags & ENTRY_TREE && kept.kind == RECORD_REMOVE &&
		    retrace_is_needed(undoing, event))
			dispose_below(undoing, event->node);
	}
	if (stays && now && source) {
		block(undoing, path);
		block(undoing, now);
	}
	free(now);
	free(source);
}

// `parent` and `name` are where the span left the node.
static void touch_at(struct undoing *undoing, uint32_t id, uint32_t parent, uint32_t name)
{
	const struct tree *tree = &undoing->net->tree;
	char *path = touch_is_due(undoing->plan, id) ? tree_path(tree, parent, tree->names + name)
						     : NULL;

	if (path && !is_blocked(undoing, path))
		touch_successor(undoing->plan, id, path);
	free(path);
}

static void touch_reverted(struct undoing *undoing)
{
	const struct net *net = undoing->net;

	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++)
		if (!map_get(&undoing->relocated, id))
			touch_at(undoing, id, net_node(net, id)->parent, net_node(net, id)->name);
	for (size_t i = 0; i < undoing->relocation_count; i++) {
		const struct relocation *left = &undoing->relocations[i];

		touch_at(undoing, left->node, left->parent, left->name);
	}
}

// The file in its place goes first, so it must be sure that the earlier one can follow.
static void check_replaced(struct undoing *undoing)
{
	struct net *net = undoing->net;

	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++) {
		uint32_t replacement = net_replacement(net, id);
		struct kept kept;

		if (!replacement || !plan_is_undone(undoing->plan, id) ||
		    !net_node(net, id)->content ||
		    net_is(net, id, NODE_REMOTE | NODE_FORMAT_1 | NODE_RESUMED) ||
		    net_is(net, replacement, NODE_RESUMED))
			continue;
		kept = timeline_read(&net->timeline, net_node(net, id)->content);
		if (S_ISFIFO(kept.entry.mode) || repair_check_blob(&undoing->repair, &kept) == 0)
			continue;
		repair_report(&undoing->repair, kept.entry.path, errno);
		net_node(net, id)->flags |= NODE_LEFT;
		net_node(net, replacement)->flags |= NODE_LEFT;
	}
}

// If one fails, the entries that it stands in for must stay pending, and with them their
// repository.
static void write_substitutes(struct undoing *undoing)
{
	const struct plan *plan = undoing->plan;

	for (size_t i = 0; i < plan->substitute_count; i++) {
		const struct substitute *substitute = &plan->substitutes[i];
		char *path;

		if (plan_is_undone(plan, substitute->node) &&
		    rewrite_with(&undoing->repair, substitute->path, substitute->bytes,
				 substitute->size) < 0) {
			repair_report(&undoing->repair, substitute->path, errno);
			path = tree_path(&plan->net.tree, substitute->node, NULL);
			block(undoing, path ? path : "/");
			free(path);
		}
		retrace_finish_place(&undoing->repair);
	}
}

static bool is_to_undo(const struct undoing *undoing, const struct event *event)
{
	return event->flags & EVENT_IN_SPAN && plan_is_undone(undoing->plan, event->node) &&
	       !net_is(undoing->net, event->node, NODE_REMOTE);
}

// Says in the undo's own journal which operations it works on.
static int begin(struct undoing *undoing, const struct observer *observer, char *command,
		 size_t size)
{
	const struct plan_summary *summary = &undoing->plan->summary;
	const struct ids *operations = &summary->selection.operations;
	const struct timeline *timeline = &undoing->net->timeline;
	uint32_t newest = (uint32_t)timeline->count - 1;
	const struct operation *subject;
	char id[ID_SIZE];

	while (!is_to_undo(undoing, &timeline->events[newest]))
		newest--;
	subject = timeline_operation(timeline, newest);
	snprintf(command, size, "belay %s %s%s", operation_is_repair(subject) ? "redo" : "undo",
		 id_format(id, operation_step(subject)), summary->step_count > 1 ? " ..." : "");
	if (repair_begin(&undoing->repair, undoing->plan->settings, subject, command, observer) < 0)
		return -1;
	undoing->repair.author.own_step = undoing->plan->step;
	for (size_t i = 0; i < operations->count; i++) {
		if (repair_note_own(&undoing->repair, RECORD_UNDOES, operations->items[i]) < 0) {
			repair_end(&undoing->repair);
			return -1;
		}
	}
	return 0;
}

int undo(struct plan *plan, const struct observer *observer, struct outcome *outcome)
{
	struct net *net = &plan->net;
	struct undoing undoing = { .plan = plan, .net = net };
	char command[64];
	size_t done = 0;

	if (plan->summary.selection.undos.count > 0)
		return undo_with_undos(plan, observer, outcome);
	if (begin(&undoing, observer, command, sizeof(command)) < 0)
		return -1;
	check_replaced(&undoing);
	links_begin(&undoing.links, &undoing.repair, plan);
	write_substitutes(&undoing);
	dispose_below(&undoing, TREE_ROOT);
	for (uint32_t number = (uint32_t)net->timeline.count - 1; number > 0; number--) {
		if (!is_to_undo(&undoing, &net->timeline.events[number]))
			continue;
		repair_progress(&undoing.repair, done++, plan->summary.local);
		undo_event(&undoing, number);
	}
	touch_reverted(&undoing);
	repair_settle(&undoing.repair);
	if (undoing.repair.totals.problems == 0 && plan->summary.conflicts == 0)
		redo_reinstate(&undoing.repair, &plan->summary.selection.operations);
	repair_note_own(&undoing.repair, RECORD_FINISHED, 0);
	*outcome = repair_end(&undoing.repair);

	// The plan is still to be read.
	for (size_t i = 0; i < undoing.relocation_count; i++) {
		net_node(net, undoing.relocations[i].node)->parent = undoing.relocations[i].parent;
		net_node(net, undoing.relocations[i].node)->name = undoing.relocations[i].name;
	}
	free(undoing.relocations);
	free(undoing.line.bytes);
	links_clear(&undoing.links);
	map_clear(&undoing.relocated);
	map_clear(&undoing.counted);
	map_clear(&undoing.unfinished);
	map_clear(&undoing.blocked);
	map_clear(&undoing.above);
	return 0;
}
