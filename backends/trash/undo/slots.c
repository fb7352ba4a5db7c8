// SPDX-License-Identifier: MIT
#include "backends/trash/undo/slots.h"

#include "backends/trash/journal/database.h"
#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/undo/git.h"
#include "backends/trash/undo/sameness.h"
#include "common/path.h"
#include "common/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

// Something on its way back to a path.
struct arrival {
	uint32_t node;   // 0 for what lies in a removed tree and has no node
	uint32_t anchor; // the nearest directory above the path that is still there
	const char *path;
	const char *below; // the part of the path that follows the anchor's
	bool merges;       // a directory, which another at the path may take in
	bool is_orphan;    // its directory is known to be missing
};

enum occupancy {
	SLOT_FREE,
	SLOT_VACATED, // by a node of the span, once that is undone
	SLOT_SHARED,  // with a directory
	SLOT_TAKEN,
};

struct tree_check {
	struct plan *plan;
	const struct arrival *top;
	uint64_t alike; // files that are at their paths already
	bool differs;   // in anything else
};

bool slots_has_real_parents(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	uint32_t parent = net_node(net, id)->parent;

	for (id = parent; id && !net_is(net, id, NODE_REAL_DIRECTORY);
	     id = net_node(net, id)->parent) {
		char *path = net_is(net, id, NODE_GONE) ? NULL : tree_path(&net->tree, id, NULL);
		struct statx status;
		bool other = path && path_stat(path, &status) == 0 && !S_ISDIR(status.stx_mode);

		free(path);
		if (other)
			return false;
	}
	for (id = parent; id && !net_is(net, id, NODE_REAL_DIRECTORY);
	     id = net_node(net, id)->parent)
		net_node(net, id)->flags |= NODE_REAL_DIRECTORY;
	return true;
}

static bool is_same_file(const struct kept *kept, const struct statx *status)
{
	return kept_has_inode(kept, status) && !kept_is_older_than(kept, status);
}

bool slots_is_unmoved(struct plan *plan, uint32_t id)
{
	const struct kept kept = timeline_read(&plan->net.timeline, net_node(&plan->net, id)->last);
	struct statx status;

	return kept.kind == RECORD_MOVE && path_stat(kept.entry.path, &status) == 0 &&
	       is_same_file(&kept, &status);
}

// The node of the span that is at the path or above it, and must make way.
static uint32_t find_occupant(const struct net *net, const struct arrival *arrival)
{
	uint32_t id = arrival->anchor;

	for (const char *rest = arrival->below; *rest;) {
		size_t length = strcspn(rest + 1, "/");

		id = tree_find(&net->tree, id, rest + 1, length);
		rest += length + 1;
		if (!id || net_is(net, id, NODE_GONE))
			return 0;
		if (net_is(net, id, NODE_MOVED | NODE_FILLED) && !net_is_disposable(net, id))
			return id;
		if (net_is(net, id, NODE_CREATED) &&
		    (!net_is(net, id, NODE_DIRECTORY) || (!*rest && !arrival->merges)))
			return id;
	}
	return 0;
}

static enum occupancy look(struct plan *plan, struct arrival *arrival, uint32_t *occupant,
			   struct statx *status)
{
	if (arrival->is_orphan || path_stat(arrival->path, status) < 0) {
		bool blocked = !arrival->is_orphan && (errno == ENOTDIR || errno == ELOOP);

		*status = (struct statx){ 0 };
		*occupant = find_occupant(&plan->net, arrival);
		return *occupant ? SLOT_VACATED : blocked ? SLOT_TAKEN : SLOT_FREE;
	}
	if (arrival->merges &&
	    (git_is_directory(arrival->path) || database_is_directory(arrival->path)))
		arrival->merges = false;
	*occupant = find_occupant(&plan->net, arrival);
	if (*occupant)
		return SLOT_VACATED;
	return arrival->merges && S_ISDIR(status->stx_mode) ? SLOT_SHARED : SLOT_TAKEN;
}

static bool has_same_bytes(int dirfd, const char *name, const struct statx *kept, const char *path,
			   const struct statx *status)
{
	uint64_t hash;

	if (S_ISDIR(status->stx_mode) || kept->stx_mode != status->stx_mode ||
	    kept->stx_size != status->stx_size)
		return false;
	hash = fingerprint_file(dirfd, name, path);
	return hash && hash == fingerprint_path(path);
}

// A file and the one that took its name go back together, or neither does.
static void wait_for(struct plan *plan, uint32_t id, uint32_t occupant)
{
	if (occupant == id)
		return;
	plan_depend(plan, id, occupant);
	if (net_replacement(&plan->net, id) == occupant)
		plan_depend(plan, occupant, id);
}

// Whether an undo would leave each directory on the node's path either there or in the trash.
static bool has_plain_path(const struct net *net, uint32_t id)
{
	for (; id; id = net_node(net, id)->parent)
		if (net_is(net, id, NODE_MOVED | NODE_GROUP) ||
		    (net_is(net, id, NODE_CREATED) && !net_is_disposable(net, id)))
			return false;
	return true;
}

// The directory stays, and its creation counts as undone. Were that to stand, a later undo would
// take the old files in it for someone else's.
static void reuse(struct plan *plan, uint32_t id)
{
	struct node *node = net_node(&plan->net, id);

	plan_pass_over(plan, id);
	node->flags = (node->flags | NODE_SELECTED) & ~(uint32_t)NODE_LEFT;
	plan_waive(plan, id, WAIVE_ALL);
}

// Where the span removed a directory and made it anew, the path is a directory before and after the
// undo. So files that someone has put there since are no conflict. `source` brings the old one
// back.
static void note_remade(struct plan *plan, const struct arrival *arrival, uint32_t source)
{
	struct net *net = &plan->net;
	uint32_t id = tree_find_path(&net->tree, arrival->anchor, arrival->below);

	if (!net_is(net, id, NODE_CREATED) || net_is(net, id, NODE_GONE) ||
	    !has_plain_path(net, id))
		return;
	if (map_set(&plan->remade, id, source) < 0)
		net->tree.failed = true;
	if (net_node(net, id)->reason == REASON_HOLDS_LATER)
		for (; net_is(net, id, NODE_CREATED); id = net_node(net, id)->parent)
			reuse(plan, id);
}

void slots_reuse_remade(struct plan *plan)
{
	const struct net *net = &plan->net;

	for (uint32_t id = TREE_ROOT; id < net->tree.count && plan->remade.count > 0; id++) {
		uint32_t source = (uint32_t)map_get(&plan->remade, id);

		if (plan_is_undone(plan, source) && !net_is(net, source, NODE_PARTIAL) &&
		    !plan_is_undone(plan, id) && !net_node(net, id)->obstacle)
			reuse(plan, id);
	}
}

// A file that a later step has made again, as `git checkout` does, is that step's to take away. So
// the old one stays in the tree, for an undo that goes back past both.
static void spare_alike(struct tree_check *check, const struct walk_entry *entry,
			const struct statx *status)
{
	struct net *net = &check->plan->net;
	uint32_t id;

	// A copy with the same time may be the work of an undo that was killed.
	if (sys_nanoseconds(status->stx_mtime) == sys_nanoseconds(entry->status.stx_mtime))
		return;
	id = tree_reach(&net->tree, check->top->node, entry->path, strlen(entry->path));
	if (!net_node(net, id)->first)
		plan_pass_over(check->plan, id);
}

static int check_in_tree(const struct walk_entry *entry, void *context)
{
	struct tree_check *check = context;
	const struct arrival *top = check->top;
	struct plan *plan = check->plan;
	struct net *net = &plan->net;
	struct arrival arrival = { .anchor = top->anchor,
				   .merges = S_ISDIR(entry->status.stx_mode) };
	enum occupancy occupancy;
	struct statx status;
	uint32_t occupant;
	char *path;

	if (entry->depth == 0)
		return WALK_ON;
	if (asprintf(&path, "%s%s", top->path, entry->path) < 0)
		return -1;
	arrival.path = path;
	arrival.below = path + (top->below - top->path);
	occupancy = look(plan, &arrival, &occupant, &status);
	if (occupancy == SLOT_TAKEN &&
	    has_same_bytes(entry->dirfd, entry->name, &entry->status, path, &status)) {
		occupancy = SLOT_FREE;
		check->alike++;
		if (sameness_has_attributes(entry->dirfd, entry->name, path))
			spare_alike(check, entry, &status);
	} else {
		check->differs |=
			occupancy != SLOT_SHARED || status.stx_mode != entry->status.stx_mode;
	}
	if (!check->differs)
		check->differs = !sameness_has_attributes(entry->dirfd, entry->name, path);
	if (net_is(net, top->node, NODE_PARTIAL) && occupancy != SLOT_SHARED &&
	    !plan_covers(plan, path))
		occupancy = SLOT_FREE;
	if (occupancy == SLOT_SHARED)
		note_remade(plan, &arrival, top->node);
	free(path);
	if (occupancy == SLOT_FREE || occupancy == SLOT_SHARED)
		return occupancy == SLOT_SHARED ? WALK_ON : WALK_PAST;
	// It gets a node, so that it can stay in the trash while the rest of the tree comes back.
	arrival.node = tree_reach(&net->tree, top->node, entry->path, strlen(entry->path));
	net_node(net, arrival.node)->flags |= NODE_SELECTED;
	if (occupancy == SLOT_VACATED)
		plan_depend(plan, arrival.node, occupant);
	else
		plan_obstruct(plan, arrival.node, REASON_OCCUPIED);
	return WALK_PAST;
}

// Whether all that the span did to the node was to remove it, and it has put nothing in its place.
static bool was_only_removed(const struct net *net, const struct arrival *arrival)
{
	const struct node *node = net_node(net, arrival->node);

	return node->first == node->last && !(node->flags & NODE_IN_GROUP) &&
	       tree_find_path(&net->tree, arrival->anchor, arrival->below) == arrival->node;
}

static void check_merge(struct plan *plan, const struct arrival *arrival, const struct kept *kept,
			const struct statx *status)
{
	struct net *net = &plan->net;
	struct tree_check check = { plan, arrival, 0, status->stx_mode != kept->entry.mode };
	bool has_nodes = net_node(net, arrival->node)->child;
	struct blob blob;

	// A bare directory has a blob only if it had attributes.
	if (blob_find(&blob, plan->settings->root, kept, "") == 0) {
		check.differs |= !sameness_has_attributes(blob.dirfd, blob.name, arrival->path);
		check.differs |= walk(blob.dirfd, blob.name,
				      &(struct walker){ check_in_tree, NULL, &check }) < 0;
		blob_close(&blob);
	} else if (kept->entry.flags & ENTRY_TREE) {
		return;
	}
	// An undo that was killed may have taken files out of the tree.
	if (check.differs || check.alike != kept->entry.files || !was_only_removed(net, arrival))
		return;
	// Someone has put it back, but the nodes in it may still have to be seen to.
	if (has_nodes)
		net_node(net, arrival->node)->flags |= NODE_SAME;
	else
		plan_pass_over(plan, arrival->node);
}

static enum reason judge_occupant(struct plan *plan, const struct arrival *arrival,
				  const struct kept *kept, const struct statx *status)
{
	const struct node *node = net_node(&plan->net, arrival->node);
	struct blob blob;
	bool same;

	if (status->stx_mode && is_same_file(kept, status))
		return kept->operation->header.depth == 0 &&
				       operation_process_lives(kept->operation)
			       ? REASON_IN_FLIGHT
			       : REASON_NONE;
	plan->wants_later = true;
	if (node->flags & NODE_RESUMED || plan_is_rebuildable(plan, arrival->node))
		return REASON_NONE;
	if (!status->stx_mode)
		return REASON_NO_DIRECTORY;
	if (kept->kind != RECORD_REMOVE || blob_find(&blob, plan->settings->root, kept, "") < 0)
		return REASON_OCCUPIED;
	same = has_same_bytes(blob.dirfd, blob.name, &blob.status, arrival->path, status);
	if (same && was_only_removed(&plan->net, arrival) &&
	    sameness_has_attributes(blob.dirfd, blob.name, arrival->path))
		plan_pass_over(plan, arrival->node);
	blob_close(&blob);
	return same ? REASON_NONE : REASON_OCCUPIED;
}

static void check_arrival(struct plan *plan, struct arrival *arrival, const struct kept *kept)
{
	const struct node *node = net_node(&plan->net, arrival->node);
	enum reason reason = REASON_NONE;
	struct statx status;
	uint32_t occupant;

	switch (look(plan, arrival, &occupant, &status)) {
	case SLOT_VACATED:
		wait_for(plan, arrival->node, occupant);
		break;
	case SLOT_SHARED:
		note_remade(plan, arrival, arrival->node);
		if (!(node->flags & NODE_RESUMED) && !plan_is_rebuildable(plan, arrival->node))
			check_merge(plan, arrival, kept, &status);
		break;
	case SLOT_TAKEN:
		reason = judge_occupant(plan, arrival, kept, &status);
		break;
	default:
		break;
	}
	if (reason != REASON_IN_FLIGHT && !slots_has_real_parents(plan, arrival->node))
		reason = REASON_NO_DIRECTORY;
	if (reason)
		plan_obstruct(plan, arrival->node, reason);
}

// One look then serves all that a removed directory held.
static bool is_still_gone(struct plan *plan, uint32_t directory)
{
	if (!net_is(&plan->net, directory, NODE_GONE))
		return false;
	if (plan->last_gone != directory) {
		char *path = tree_path(&plan->net.tree, directory, NULL);
		struct statx status;

		plan->last_gone = directory;
		plan->last_gone_absent = path && path_stat(path, &status) < 0 && errno == ENOENT;
		free(path);
	}
	return plan->last_gone_absent;
}

// A directory cannot go back into one that now lies within it.
static void wait_for_parent(struct plan *plan, const struct event *event)
{
	const struct net *net = &plan->net;

	if (!tree_is_below(&net->tree, event->parent, event->node))
		return;
	for (uint32_t id = event->parent; id != event->node; id = net_node(net, id)->parent)
		if (net_is(net, id, NODE_MOVED))
			plan_depend(plan, event->node, id);
}

// The node would come back only to be sent to the trash again, for the one that had its path first.
static void check_rival(struct plan *plan, uint32_t id)
{
	const struct net *net = &plan->net;
	uint32_t rival = moves_displaced_by(net, id);

	if (!net_is(net, rival, NODE_SELECTED) || !net_is(net, rival, NODE_MOVED) ||
	    net_is_disposable(net, rival) || net_is(net, id, NODE_CREATED) ||
	    net_node(net, id)->class != CLASS_WORK || slots_is_unmoved(plan, rival))
		return;
	plan_obstruct(plan, id, REASON_DIVERGED);
	plan_obstruct(plan, rival, REASON_DIVERGED);
}

void slots_check(struct plan *plan, uint32_t number)
{
	struct net *net = &plan->net;
	const struct event *event = &net->timeline.events[number];
	const struct kept kept = timeline_read(&net->timeline, number);
	// An earlier undo may have moved back what is left of a removed tree.
	bool is_final = kept.kind == RECORD_REMOVE && net_node(net, event->node)->last == number;
	uint32_t parent = is_final ? net_node(net, event->node)->parent : event->parent;
	struct arrival arrival = { .node = event->node, .anchor = parent };
	char *path = tree_path(&net->tree, parent,
			       is_final ? tree_name(&net->tree, event->node)
					: path_name(kept.entry.path));

	if (!path || net_is(net, event->node, NODE_FORMAT_1)) {
		net->tree.failed |= !path;
		free(path);
		return;
	}
	arrival.path = path;
	arrival.below = strrchr(path, '/');
	for (; net_is(net, arrival.anchor, NODE_GONE);
	     arrival.anchor = net_node(net, arrival.anchor)->parent)
		arrival.below = memrchr(path, '/', (size_t)(arrival.below - path));
	// A directory that is to move on afterwards would take the other's files along, unless that
	// is only the part of it that has come back already.
	arrival.merges =
		kept.kind == RECORD_REMOVE && S_ISDIR(kept.entry.mode) &&
		(!net_is(net, event->node, NODE_MOVED) || event->flags & EVENT_UNDONE_IN_PART);
	arrival.is_orphan = is_still_gone(plan, parent);
	if (kept_is_rename(&kept))
		wait_for_parent(plan, event);
	check_rival(plan, event->node);
	check_arrival(plan, &arrival, &kept);
	free(path);
}
