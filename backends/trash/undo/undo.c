// SPDX-License-Identifier: MIT
// What the span created goes to the trash first. Then its entries are reversed, newest first, less
// those that the net change makes needless. Each entry is marked once it has been seen to, so what
// is left after a kill is a shorter span, which the next undo plans afresh.
#include "backends/trash/undo/undo.h"

#include "backends/trash/journal/prefix.h"
#include "backends/trash/journal/settle.h"
#include "backends/trash/undo/links.h"
#include "backends/trash/undo/merge.h"
#include "backends/trash/undo/planner.h"
#include "backends/trash/undo/putback.h"
#include "backends/trash/undo/redo.h"
#include "backends/trash/undo/reverse.h"
#include "backends/trash/undo/touch.h"
#include "common/array.h"
#include "common/path.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define LARGEST_SPARE_COPY (UINT64_C(64) << 20)

// Where the span left a node that the undo has moved.
struct relocation {
	uint32_t node, parent, name;
};

struct undoing {
	struct repair repair;
	struct plan *plan;
	struct net *net;
	struct links links;
	struct map blocked; // paths of entries that failed
	struct map above;   // the directories that hold them
	struct relocation *relocations;
	size_t relocation_count;
	struct map relocated;
	uint32_t tree; // that is being merged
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

static void finish_place(struct repair *repair)
{
	repair_leave(repair);
	place_close(&repair->keep->to);
}

// Fails if an agent has written there while the undo was under way.
static int check_untouched(const struct undoing *undoing, const char *path)
{
	const struct plan *plan = undoing->plan;
	struct statx status;

	if (!plan->busy || plan->flags & PLAN_FORCE || path_stat(path, &status) < 0 ||
	    S_ISDIR(status.stx_mode) || sys_nanoseconds(status.stx_mtime) < plan->time ||
	    sys_nanoseconds(status.stx_mtime) > sys_clock(CLOCK_REALTIME))
		return 0;
	errno = REPAIR_OVERTAKEN;
	return -1;
}

static void dispose_of(struct undoing *undoing, uint32_t id)
{
	struct repair *repair = &undoing->repair;
	const struct kept kept =
		timeline_read(&undoing->net->timeline, net_node(undoing->net, id)->last);
	char *path = tree_path(&undoing->net->tree, id, NULL);
	struct statx status;
	int result = path ? repair_check_volume(repair, &kept.entry) : -1;

	if (result == 0)
		result = check_untouched(undoing, path);
	if (result == 0 && (path_stat(path, &status) == 0 || errno == EACCES))
		result = repair_enter(repair, path) < 0 ? -1 : repair_clear(repair);
	if (result < 0) {
		repair_report(repair, path ? path : kept.entry.path, errno);
		block(undoing, path ? path : "/");
	}
	finish_place(repair);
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
			    plan_is_undone(undoing->plan, id);

		if (goes)
			dispose_of(undoing, id);
		id = tree_next(&net->tree, id, top, present && !goes);
	}
}

static bool leads_to_selected(const struct net *net, uint32_t top)
{
	for (uint32_t id = top; id; id = tree_next(&net->tree, id, top, true))
		if (net_is(net, id, NODE_SELECTED))
			return true;
	return false;
}

static enum merge_share share_of(const char *inside, void *context)
{
	const struct undoing *undoing = context;
	const struct net *net = undoing->net;
	uint32_t id = tree_find_path(&net->tree, undoing->tree, inside), above = undoing->tree;
	bool named = !net_is(net, undoing->tree, NODE_PARTIAL);

	if (*inside && net_is(net, id, NODE_LEFT) &&
	    obstacle_is_conflict(net_node(net, id)->obstacle))
		return MERGE_NONE;
	for (const char *rest = inside; !named && above && *rest;) {
		size_t length = strcspn(rest + 1, "/");

		above = tree_find(&net->tree, above, rest + 1, length);
		named = net_is(net, above, NODE_SELECTED);
		rest += length + 1;
	}
	if (named)
		return MERGE_ALL;
	return id && leads_to_selected(net, id) ? MERGE_SOME : MERGE_NONE;
}

static bool is_taken_in_part(const struct net *net, uint32_t tree)
{
	for (uint32_t id = tree; id; id = tree_next(&net->tree, id, tree, true))
		if (net_is(net, id, NODE_PARTIAL | NODE_LEFT))
			return true;
	return false;
}

// Returns 1 if some of the tree is still in the trash.
static int take_in_part(struct undoing *undoing, uint32_t tree, const struct kept *kept,
			const char *path)
{
	struct repair *repair = &undoing->repair;
	struct merge merge = {
		repair, path, PUTBACK_TAKE, kept->entry.time, .share = share_of, .context = undoing
	};
	struct blob blob;
	int result, cause;

	if (repair_check_volume(repair, &kept->entry) < 0 ||
	    blob_find(&blob, repair->author.settings->root, kept, "") < 0)
		return -1;
	undoing->tree = tree;
	result = merge_run(&merge, blob.dirfd, blob.name);
	cause = errno;
	blob_close(&blob);
	if (merge.taken.files > 0)
		repair_note(repair, kept, RECORD_TAKEN, merge.taken);
	errno = cause;
	return result < 0 ? -1 : merge.spared;
}

static void relocate(struct undoing *undoing, const struct event *event, const char *name)
{
	const struct node *node = net_node(undoing->net, event->node);
	struct relocation *relocation;

	if (!map_get(&undoing->relocated, event->node) &&
	    (relocation = ARRAY_PUSH(undoing->relocations, undoing->relocation_count))) {
		*relocation = (struct relocation){ event->node, node->parent, node->name };
		map_set(&undoing->relocated, event->node, 1);
	}
	tree_relocate(&undoing->net->tree, event->node, event->parent, name);
	links_invalidate(&undoing->links);
}

// Whether reversing it takes any work.
static bool is_retraced(const struct undoing *undoing, const struct event *event)
{
	return plan_is_undone(undoing->plan, event->node) &&
	       !net_is_disposable(undoing->net, event->node) && !(event->flags & EVENT_REDUNDANT) &&
	       event->state == KEPT_PENDING && event->kind != RECORD_LOST;
}

// A call that was kept for before the undo may be made after it, and would then destroy the file
// that has come back. So beside a busy agent a copy comes back, and the trash keeps the blob.
static bool goes_back_as_copy(const struct undoing *undoing, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	return undoing->plan->busy && kept_is_content(kept) && S_ISREG(entry->mode) &&
	       entry->links == 1 && entry->size <= LARGEST_SPARE_COPY && entry->uid == geteuid() &&
	       !(entry->flags & ENTRY_SCRATCH) && !kept->head;
}

enum progress {
	UNDO_FAILED = -1,
	UNDO_DONE,
	UNDO_COPIED,
	UNDO_PARTLY, // the entry still stands
};

static enum progress retrace(struct undoing *undoing, const struct event *event, struct kept kept,
			     const char *path, const char *now)
{
	const char *root = undoing->plan->settings->root;
	const struct event *other = event->flags & EVENT_SECOND ? event - 1 : event + 1;
	bool exchanges = kept.kind == RECORD_EXCHANGE && is_retraced(undoing, other);
	int result;

	// The second half of an exchange is met first, and leaves the work to the first.
	if (exchanges && event->flags & EVENT_SECOND)
		return UNDO_PARTLY;
	if (kept.kind == RECORD_EXCHANGE && !exchanges)
		kept.kind = RECORD_MOVE;
	if (kept.entry.flags & ENTRY_UNKEPT && !S_ISDIR(kept.entry.mode))
		return UNDO_DONE;
	if (check_untouched(undoing, path) < 0)
		return UNDO_FAILED;
	if (goes_back_as_copy(undoing, &kept) &&
	    repair_check_volume(&undoing->repair, &kept.entry) == 0 &&
	    putback_entry(&undoing->repair, &kept, path, PUTBACK_COPY) == 0)
		return UNDO_COPIED;
	links_prepare(&undoing->links, root, &kept, path);
	if (kept.kind == RECORD_REMOVE && is_taken_in_part(undoing->net, event->node) &&
	    kept.entry.flags & ENTRY_TREE)
		result = take_in_part(undoing, event->node, &kept, path);
	else
		result = reverse_entry(&undoing->repair, &kept, path, now);
	if (result == 0 && exchanges)
		relocate(undoing, other, path_name(kept.entry.detail));
	if (result == 0 && kept_is_rename(&kept))
		relocate(undoing, event, path_name(kept.entry.path));
	if (result == 0 && kept.kind == RECORD_REMOVE)
		links_note(&undoing->links, &kept, path);
	return result > 0 ? UNDO_PARTLY : (enum progress)result;
}

// A redo can give a blob back only if it left the trash in one piece.
static bool lands_whole(const struct kept *kept, const char *path)
{
	struct statx status;

	return !S_ISDIR(kept->entry.mode) ||
	       (kept->entry.flags & ENTRY_TREE && path_stat(path, &status) < 0);
}

static int see_to(struct undoing *undoing, const struct event *event, const struct kept *kept,
		  const char *path, const char *now)
{
	struct repair *repair = &undoing->repair;
	uint64_t previous = repair->author.last_entry;
	bool retraced = is_retraced(undoing, event), whole = retraced && lands_whole(kept, path);
	enum progress result = retraced ? retrace(undoing, event, *kept, path, now) : UNDO_DONE;
	struct note note = { 0 };

	// Before the note, after which there may be no next attempt to repay what is owed.
	finish_place(repair);
	if (result == UNDO_FAILED)
		return -1;
	if (result == UNDO_PARTLY ||
	    (event->flags & EVENT_SECOND && plan_is_undone(undoing->plan, event[-1].node)))
		return 0;
	if ((whole || kept->kind == RECORD_CREATE) && repair->author.last_entry != previous)
		note.inode = repair->author.last_entry;
	return repair_note(repair, kept,
			   retraced && result == UNDO_DONE ? RECORD_UNDONE : RECORD_SUPERSEDED,
			   note);
}

static void undo_event(struct undoing *undoing, uint32_t number)
{
	struct net *net = undoing->net;
	const struct event *event = &net->timeline.events[number];
	const struct kept kept = timeline_read(&net->timeline, number);
	char *now = tree_path(&net->tree, event->node, NULL);
	char *source = tree_path(&net->tree, event->parent, path_name(kept.entry.path));
	const char *path = kept_is_rename(&kept) ? source : now;
	bool stays = true;

	if (!now || !source || net_check(net) < 0) {
		repair_report(&undoing->repair, kept.entry.path, errno);
	} else if (is_blocked(undoing, path) || is_blocked(undoing, now)) {
		undoing->repair.totals.problems += is_retraced(undoing, event);
	} else if (see_to(undoing, event, &kept, path, now) < 0) {
		stays = errno != ENOENT;
		repair_report(&undoing->repair, path, errno);
	} else {
		stays = false;
		if (kept.entry.flags & ENTRY_TREE && kept.kind == RECORD_REMOVE &&
		    is_retraced(undoing, event))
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

// An earlier undo may have brought back another name of a file.
static void note_restored_names(struct undoing *undoing)
{
	struct timeline *timeline = &undoing->net->timeline;

	for (uint32_t number = 1; undoing->net->split.count > 0 && number < timeline->count;
	     number++) {
		struct kept kept;

		if (timeline->events[number].kind != RECORD_REMOVE ||
		    timeline->events[number].flags & EVENT_STANDS)
			continue;
		kept = timeline_read(timeline, number);
		links_note(&undoing->links, &kept, kept.entry.path);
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
	struct undoing undoing = { .plan = plan, .net = net, .links.wanted = &net->split };
	char command[64];
	size_t done = 0;

	if (begin(&undoing, observer, command, sizeof(command)) < 0)
		return -1;
	check_replaced(&undoing);
	note_restored_names(&undoing);
	dispose_below(&undoing, TREE_ROOT);
	for (uint32_t number = (uint32_t)net->timeline.count - 1; number > 0; number--) {
		if (!is_to_undo(&undoing, &net->timeline.events[number]))
			continue;
		repair_progress(&undoing.repair, done++, plan->summary.local);
		undo_event(&undoing, number);
	}
	touch_reverted(&undoing);
	settle_operation(plan->settings->root, undoing.repair.author.op);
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
	links_clear(&undoing.links);
	map_clear(&undoing.relocated);
	map_clear(&undoing.blocked);
	map_clear(&undoing.above);
	return 0;
}
