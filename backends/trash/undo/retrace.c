// SPDX-License-Identifier: MIT
#include "backends/trash/undo/retrace.h"

#include "backends/trash/undo/merge.h"
#include "backends/trash/undo/putback.h"
#include "backends/trash/undo/reverse.h"
#include "common/array.h"
#include "common/path.h"

#include <time.h>
#include <unistd.h>

#define LARGEST_SPARE_COPY (UINT64_C(64) << 20)

void retrace_finish_place(struct repair *repair)
{
	repair_leave(repair);
	place_close(&repair->keep->to);
}

int retrace_check_untouched(const struct undoing *undoing, const char *path)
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
	    (obstacle_is_conflict(net_node(net, id)->obstacle) || !net_node(net, id)->first))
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
		repair, path, PUTBACK_TAKE, kept, .share = share_of, .context = undoing
	};
	struct blob blob;

	if (repair_check_volume(repair, &kept->entry) < 0 ||
	    blob_find(&blob, repair->author.settings->root, kept, "") < 0)
		return -1;
	undoing->tree = tree;
	return merge_out_of(&merge, &blob) < 0 ? -1 : merge.spared;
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
}

bool retrace_is_needed(const struct undoing *undoing, const struct event *event)
{
	return plan_is_undone(undoing->plan, event->node) &&
	       !net_is_disposable(undoing->net, event->node) && !(event->flags & EVENT_REDUNDANT) &&
	       event->state == KEPT_PENDING && event->kind != RECORD_LOST &&
	       plan_waiver(undoing->plan, event->node) != WAIVE_ALL;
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
	const struct event *other = event->flags & EVENT_SECOND ? event - 1 : event + 1;
	bool exchanges = kept.kind == RECORD_EXCHANGE && retrace_is_needed(undoing, other);
	int result;

	// The second half of an exchange is met first, and leaves the work to the first.
	if (exchanges && event->flags & EVENT_SECOND)
		return UNDO_PARTLY;
	if (kept.kind == RECORD_EXCHANGE && !exchanges)
		kept.kind = RECORD_MOVE;
	if (kept.entry.flags & ENTRY_UNKEPT && !S_ISDIR(kept.entry.mode))
		return UNDO_DONE;
	if (retrace_check_untouched(undoing, path) < 0)
		return UNDO_FAILED;
	if (goes_back_as_copy(undoing, &kept) &&
	    repair_check_volume(&undoing->repair, &kept.entry) == 0 &&
	    putback_entry(&undoing->repair, &kept, path, PUTBACK_COPY) == 0)
		return UNDO_COPIED;
	links_prepare(&undoing->links, &kept, path);
	if (kept.kind == RECORD_REMOVE && is_taken_in_part(undoing->net, event->node) &&
	    kept.entry.flags & ENTRY_TREE)
		result = take_in_part(undoing, event->node, &kept, path);
	else
		result = reverse_entry(&undoing->repair, &kept, path, now);
	if (result == 0 && exchanges)
		relocate(undoing, other, path_name(kept.entry.detail));
	if (result == 0 && kept_is_rename(&kept))
		relocate(undoing, event, path_name(kept.entry.path));
	return result > 0 ? UNDO_PARTLY : (enum progress)result;
}

// A redo can give a blob back only if it left the trash in one piece.
static bool lands_whole(const struct kept *kept, const char *path)
{
	struct statx status;

	return !S_ISDIR(kept->entry.mode) ||
	       (kept->entry.flags & ENTRY_TREE && path_stat(path, &status) < 0);
}

int retrace_event(struct undoing *undoing, const struct event *event, const struct kept *kept,
		  const char *path, const char *now)
{
	struct repair *repair = &undoing->repair;
	uint64_t previous = repair->author.last_entry;
	bool retraced = retrace_is_needed(undoing, event),
	     whole = retraced && lands_whole(kept, path);
	enum progress result = retraced ? retrace(undoing, event, *kept, path, now) : UNDO_DONE;
	struct note note = { 0 };

	if (!retraced)
		links_pass_over(&undoing->links, kept);
	else if (result != UNDO_FAILED)
		links_finish(&undoing->links, kept, path);
	// Before the note, after which there may be no next attempt to repay what is owed.
	retrace_finish_place(repair);
	if (result == UNDO_FAILED)
		return -1;
	if (result == UNDO_PARTLY && kept->kind == RECORD_REMOVE)
		map_set(&undoing->unfinished, event->node, 1);
	// The rest of a tree will bring its altered mode back with it.
	if (result == UNDO_PARTLY ||
	    (kept->kind == RECORD_ALTER && map_get(&undoing->unfinished, event->node)) ||
	    (event->flags & EVENT_SECOND && plan_is_undone(undoing->plan, event[-1].node)))
		return 0;
	if ((whole || kept->kind == RECORD_CREATE) && repair->author.last_entry != previous)
		note.inode = repair->author.last_entry;
	return repair_note(repair, kept,
			   retraced && result == UNDO_DONE ? RECORD_UNDONE : RECORD_SUPERSEDED,
			   note);
}
