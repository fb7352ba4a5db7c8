// SPDX-License-Identifier: MIT
// Whether each file is still as the span left it. What a step left is known from its `settled`
// notes. A false alarm would teach people to force, so equal bytes count as no change.
#include "backends/trash/undo/planner.h"

#include "backends/trash/journal/database.h"
#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/scratch.h"
#include "backends/trash/undo/locked.h"
#include "backends/trash/undo/sameness.h"
#include "backends/trash/undo/slots.h"
#include "backends/trash/undo/trace.h"
#include "common/path.h"
#include "common/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

// A search of a directory for what the span does not account for.
struct inspection {
	struct plan *plan;
	uint32_t top;
	const char *path;
	int64_t since; // INT64_MIN: anything at all is someone else's
	enum reason found;
};

// By the clock that stamps files.
static int64_t time_of_end(struct plan *plan, uint32_t event)
{
	struct timeline *timeline = &plan->net.timeline;
	struct settled settled;

	// A redo ends by writing to the journals of the steps that it has brought back.
	if (timeline->events[event].flags & EVENT_REDONE)
		return timeline_operation(timeline, event)->written;
	if (timeline_read_settled(timeline, event, 0, &settled))
		return settled.time;
	return timeline_operation(timeline, event)->written + LONGEST_PAUSE;
}

// Whether the span has left the file as it is now, under another of its names.
static bool is_as_left_elsewhere(struct plan *plan, const char *path, const struct statx *status)
{
	uint64_t key = inode_key(sys_device(status), status->stx_ino);
	uint32_t last = trace_last_on_inode(plan, key);
	struct settled left;

	// That name may have gone before anything looked at it.
	return last &&
	       ((trace_outcome(plan, last, 0, &left) && trace_matches(&left, path, status)) ||
		trace_is_as_last_seen(plan, key, path, status));
}

static bool is_as_left(struct plan *plan, uint32_t id, const char *path, const struct statx *status)
{
	const struct node *node = net_node(&plan->net, id);
	struct settled left;
	bool known = trace_outcome(plan, node->last, node->next, &left);

	if (known && (trace_matches(&left, path, status) ||
		      (left.inode == status->stx_ino && is_as_left_elsewhere(plan, path, status))))
		return true;
	// A redo gives the file a new time, so without a hash the note tells no more than this.
	if (known && !left.hash && plan->net.timeline.events[node->last].flags & EVENT_REDONE)
		known = status->stx_mode != left.mode || status->stx_size != left.size;
	plan->wants_later = true;
	if (node->flags & NODE_CHANGED_LATER)
		return false;
	if (node->next)
		return !timeline_read_settled(&plan->net.timeline, node->latest, 0, &left) ||
		       !left.mode || trace_matches(&left, path, status);
	return !known && sys_nanoseconds(status->stx_mtime) <= time_of_end(plan, node->last);
}

static bool is_open(const struct plan *plan, const struct statx *status)
{
	return map_get(&plan->writers, inode_key(sys_device(status), status->stx_ino));
}

// Whether a file's newer ctime comes from one of its other names. A link that is made or removed
// changes nothing in it, and a write there by the span is undone with the span.
static bool is_touched_elsewhere(const struct inspection *inspection,
				 const struct walk_entry *entry, const char *path)
{
	struct plan *plan = inspection->plan;
	const struct statx *status = &entry->status;
	uint64_t key = inode_key(sys_device(status), status->stx_ino);
	bool is_unwritten = sys_nanoseconds(status->stx_mtime) <= inspection->since;
	struct statx directory;

	if ((is_unwritten || map_get(&plan->net.shared, key)) &&
	    trace_is_as_last_seen(plan, key, path, status))
		return true;
	// With a newer directory, this may be the name that is new.
	return is_unwritten && status->stx_nlink > 1 &&
	       sys_stat(entry->dirfd, "", &directory) == 0 &&
	       sys_nanoseconds(directory.stx_mtime) <= inspection->since;
}

static enum reason judge_stranger(const struct inspection *inspection,
				  const struct walk_entry *entry, const char *path)
{
	const struct statx *status = &entry->status;

	if (is_open(inspection->plan, status))
		return REASON_OPEN;
	if (inspection->since == INT64_MIN)
		return REASON_HOLDS_LATER;
	if (S_ISDIR(status->stx_mode) || sys_nanoseconds(status->stx_ctime) <= inspection->since ||
	    trace_is_restored(inspection->plan, path) ||
	    is_touched_elsewhere(inspection, entry, path))
		return REASON_NONE;
	return REASON_HOLDS_LATER;
}

static int inspect_entry(const struct walk_entry *entry, void *context)
{
	struct inspection *inspection = context;
	struct net *net = &inspection->plan->net;
	uint32_t id = tree_find_path(&net->tree, inspection->top, entry->path);
	bool ignored;
	char *path;

	if (entry->depth == 0)
		return WALK_ON;
	// These have checks of their own.
	if (id && net_node(net, id)->first && !net_is(net, id, NODE_GONE))
		return net_is(net, id, NODE_CREATED | NODE_MOVED) ? WALK_PAST : WALK_ON;
	if (asprintf(&path, "%s%s", inspection->path, entry->path) < 0)
		return -1;
	ignored = S_ISSOCK(entry->status.stx_mode) || fingerprint_is_git_index(path) ||
		  scratch_matches(inspection->plan->settings, path, &entry->status);
	if (!ignored)
		inspection->found = judge_stranger(inspection, entry, path);
	free(path);
	if (inspection->found)
		return -1;
	return ignored || sys_access(entry->dirfd, entry->name, R_OK | X_OK) < 0 ? WALK_PAST
										 : WALK_ON;
}

static enum reason inspect(struct plan *plan, uint32_t id, const char *path, int64_t since)
{
	struct inspection inspection = { plan, id, path, since, REASON_NONE };
	int parent = path_open_dir(AT_FDCWD, path, path_dir_length(path));

	walk(parent, path_name(path), &(struct walker){ inspect_entry, NULL, &inspection });
	sys_close(parent);
	return inspection.found;
}

static enum reason check_directory(struct plan *plan, uint32_t id, const char *path,
				   const struct statx *status)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	bool was_empty = (node->flags & (NODE_CREATED | NODE_FILLED)) == NODE_CREATED;
	struct settled left;

	if (!S_ISDIR(status->stx_mode))
		return REASON_CHANGED;
	if (node->flags & NODE_ALTERED && trace_outcome(plan, node->last, node->next, &left) &&
	    left.mode != locked_true_mode(plan, id, status->stx_mode))
		return REASON_CHANGED;
	if (!(node->flags & (NODE_CREATED | NODE_MOVED)))
		return REASON_NONE;
	if (was_empty)
		return inspect(plan, id, path, INT64_MIN);
	// The move itself gave the directory that time, by the very clock that stamps its files.
	// But an undo goes on to touch those that have taken the place of others.
	if (net->timeline.events[node->last].kind == RECORD_MOVE &&
	    timeline_operation(&net->timeline, node->last)->header.depth == 0 &&
	    !(net->timeline.events[node->last].flags & EVENT_REDONE) &&
	    trace_outcome(plan, node->last, 0, &left))
		return inspect(plan, id, path, left.ctime);
	return inspect(plan, id, path, time_of_end(plan, node->last));
}

// The latest end among the nodes that depend on this one.
static int64_t end_of_group(struct plan *plan, uint32_t group)
{
	int64_t end;

	while (plan->ends_known < plan->dependency_count) {
		const struct dependency edge = plan->dependencies[plan->ends_known++];
		const struct node *member = net_node(&plan->net, edge.node);

		if (!member->last || member->flags & NODE_GONE)
			continue;
		end = time_of_end(plan, member->last);
		if (end > (int64_t)map_get(&plan->ends, edge.on) &&
		    map_set(&plan->ends, edge.on, (uint64_t)end) < 0)
			plan->net.tree.failed = true;
	}
	end = (int64_t)map_get(&plan->ends, group);
	return end ? end : INT64_MAX;
}

// SQLite would replay a later log onto the old file.
static bool has_later_log(struct plan *plan, uint32_t id, const char *path)
{
	struct net *net = &plan->net;
	char *log =
		database_later_log(path, time_of_end(plan, net_node(net, id)->last), LOGS_WRITTEN);
	uint32_t known = log ? tree_find_path(&net->tree, TREE_ROOT, log) : 0;
	bool accounted = net_node(net, known)->first && !net_is(net, known, NODE_GONE);
	bool later = log && !accounted && database_recognize(AT_FDCWD, path);

	free(log);
	return later;
}

// Whether its process has recorded the call, and may be about to make it.
static bool is_in_flight(struct plan *plan, uint32_t id, const struct statx *status)
{
	struct timeline *timeline = &plan->net.timeline;
	uint32_t last = net_node(&plan->net, id)->last;
	const struct kept kept = timeline_read(timeline, last);

	if (timeline->events[last].settled || kept.operation->header.depth > 0 ||
	    !operation_process_lives(kept.operation))
		return false;
	if (!status)
		return kept.kind == RECORD_CREATE || kept_is_rename(&kept);
	return kept.kind == RECORD_OVERWRITE && status->stx_size == kept.entry.size &&
	       sys_nanoseconds(status->stx_mtime) == kept.entry.mtime;
}

// A server closes its pid file and its lock files, and relies on them for as long as it runs.
static bool is_live_pid_file(struct plan *plan, uint32_t id, const char *path,
			     const struct statx *status)
{
	const struct operation *writer =
		timeline_operation(&plan->net.timeline, net_node(&plan->net, id)->last);
	char start[16];

	return S_ISREG(status->stx_mode) && status->stx_size < 512 && writer->header.depth == 0 &&
	       (text_ends_with(path, "pid") || text_ends_with(path, "lock")) &&
	       sys_read_file(AT_FDCWD, path, start, sizeof(start)) > 0 &&
	       strtoull(start, NULL, 10) == writer->header.pid && operation_process_lives(writer);
}

static enum reason check_missing(struct plan *plan, uint32_t id)
{
	struct node *node = net_node(&plan->net, id);
	const struct event *next = &plan->net.timeline.events[node->next];
	// As a lock file is, when a killed undo has marked its removal but not yet its creation.
	bool temporary = node->next && next->source == plan->net.timeline.events[node->last].source;
	bool vital = node->flags & NODE_IN_GROUP && node->class == CLASS_WORK && !temporary;

	plan->wants_later = true;
	if (is_in_flight(plan, id, NULL))
		return REASON_IN_FLIGHT;
	if (!(node->flags & NODE_CREATED) || node->flags & NODE_REPLACEMENT || vital ||
	    (node->flags & NODE_CHANGED_LATER && next->kind == RECORD_MOVE))
		return slots_is_unmoved(plan, id) ? REASON_NONE : REASON_MISSING;
	// Someone has done what the undo would.
	if (!node->next)
		node->flags |= NODE_SAME;
	return REASON_NONE;
}

static enum reason check_present(struct plan *plan, uint32_t id, const char *path)
{
	const struct node *node = net_node(&plan->net, id);
	struct statx status;

	if (path_stat(path, &status) < 0) {
		if (!node->first)
			return REASON_NONE;
		return errno == EACCES ? REASON_UNREACHABLE : check_missing(plan, id);
	}
	if (is_open(plan, &status))
		return REASON_OPEN;
	if (node->flags & NODE_GROUP && database_is_directory(path))
		return inspect(plan, id, path, end_of_group(plan, id));
	if (!node->first)
		return S_ISREG(status.stx_mode) &&
				       sys_nanoseconds(status.stx_mtime) > end_of_group(plan, id)
			       ? REASON_CHANGED
			       : REASON_NONE;
	if (!slots_has_real_parents(plan, id))
		return REASON_NO_DIRECTORY;
	if (node->flags & NODE_DIRECTORY)
		return check_directory(plan, id, path, &status);
	if (is_in_flight(plan, id, &status))
		return REASON_IN_FLIGHT;
	if (is_live_pid_file(plan, id, path, &status))
		return REASON_PID_FILE;
	if (node->flags & NODE_DIVERGED)
		return REASON_DIVERGED;
	if (!is_as_left(plan, id, path, &status) ||
	    (node->flags & NODE_WRITTEN && has_later_log(plan, id, path)))
		return REASON_CHANGED;
	return REASON_NONE;
}

// An append keeps only the earlier length, which means nothing once the bytes before it have
// changed.
static bool has_lost_its_start(struct plan *plan, uint32_t id, const char *path)
{
	const struct node *node = net_node(&plan->net, id);
	struct settled left;
	bool intact;
	int fd;

	if ((node->flags & (NODE_APPENDED | NODE_WRITTEN | NODE_CREATED)) != NODE_APPENDED ||
	    !trace_outcome(plan, node->last, node->next, &left) || !left.hash)
		return false;
	fd = path_open(path, LOOK_ONLY);
	intact = fingerprint_prefix(fd, left.size) == left.hash;
	sys_close(fd);
	return !intact;
}

static void check_node(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	enum reason reason = REASON_NONE;
	char *path;

	// To bring back the older version would drop someone's edit without a word.
	if (node->flags & NODE_GONE && !(node->flags & NODE_RESUMED) && !net_replacement(net, id) &&
	    trace_interim(plan, id))
		plan_obstruct(plan, id, REASON_DIVERGED);
	if (node->flags & (NODE_FORMAT_1 | NODE_GONE | NODE_RESUMED) || plan_waiver(plan, id))
		return;
	path = tree_path(&net->tree, id, NULL);
	if (path)
		reason = check_present(plan, id, path);
	if ((reason == REASON_CHANGED || reason == REASON_MISSING) && checkpoints_explain(plan, id))
		reason = REASON_NONE;
	if ((reason == REASON_CHANGED || reason == REASON_MISSING) && plan->flags & PLAN_FORCE &&
	    node->class == CLASS_WORK && !(node->flags & NODE_IN_GROUP) &&
	    has_lost_its_start(plan, id, path))
		reason = REASON_REWRITTEN;
	free(path);
	if (reason)
		plan_obstruct(plan, id, reason);
}

// A new directory goes only with all that is in it, and what a tree holds comes back only with it.
static void add_dependencies(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	uint32_t parent = net_node(net, id)->parent, holder = net_holder(net, parent);

	if (net_is(net, id, NODE_CREATED))
		for (uint32_t child = net_node(net, id)->child; child;
		     child = net_node(net, child)->sibling)
			if (net_is(net, child, NODE_CREATED))
				net_node(net, child)->flags |= NODE_SELECTED;
	// What was removed from a moved directory has its old path only once that is moved back.
	for (uint32_t above = parent; net_is(net, above, NODE_GONE);
	     above = net_node(net, above)->parent)
		if (net_is(net, above, NODE_MOVED) && !net_is_disposable(net, above))
			plan_depend(plan, id, above);
	if (!holder)
		holder = parent;
	if (!net_is(net, holder, NODE_REMOVED) || net_is_disposable(net, holder))
		return;
	if (net_is(net, holder, NODE_TREE))
		plan_take_in_part(plan, holder);
	// An empty directory is either about to come back, or is made on the way.
	if (net_is(net, holder, NODE_TREE) ||
	    (!net_is(net, holder, NODE_SELECTED) && !net_is_disposable(net, id)))
		plan_depend(plan, id, holder);
}

static bool is_local(const struct net *net, uint32_t id)
{
	return net_node(net, id)->parent != TREE_ELSEWHERE;
}

// The user may have restored it from the desktop's trash.
static void check_purged(struct plan *plan, uint32_t number)
{
	const struct kept kept = timeline_read(&plan->net.timeline, number);
	uint32_t id = plan->net.timeline.events[number].node;
	struct statx status;

	if (kept.kind == RECORD_REMOVE && kept.head && path_stat(kept.entry.path, &status) == 0)
		plan_pass_over(plan, id);
	else if (kept.kind == RECORD_OVERWRITE || !net_is(&plan->net, id, NODE_WRITTEN))
		plan_obstruct(plan, id, REASON_EVICTED);
}

static void check_event(struct plan *plan, uint32_t number)
{
	const struct event *event = &plan->net.timeline.events[number];

	if (net_is_disposable(&plan->net, event->node) || event->flags & EVENT_REDUNDANT ||
	    plan_waiver(plan, event->node) == WAIVE_ALL)
		return;
	if (event->state == KEPT_PURGED)
		check_purged(plan, number);
	else if (event->kind == RECORD_REMOVE || event->kind == RECORD_MOVE ||
		 event->kind == RECORD_EXCHANGE)
		slots_check(plan, number);
}

static void check_groups(struct plan *plan, void (*check)(struct plan *plan, uint32_t group))
{
	const struct net *net = &plan->net;

	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++)
		if (net_is(net, id, NODE_GROUP) && net_is(net, id, NODE_CHECKING))
			check(plan, id);
}

void conflicts_check(struct plan *plan)
{
	struct net *net = &plan->net;

	check_groups(plan, repacked_allow);
	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++) {
		if (!net_is(net, id, NODE_CHECKING) || net_is(net, id, NODE_REMOTE))
			continue;
		if (!is_local(net, id))
			plan_obstruct(plan, id, REASON_SANDBOX);
		else if (net_is(net, id, NODE_NOT_KEPT) && !net_is(net, id, NODE_CREATED))
			plan_obstruct(plan, id, REASON_NOT_KEPT);
		else
			check_node(plan, id);
		add_dependencies(plan, id);
	}
	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++)
		if (net_is(net, id, NODE_CHECKING) && net_kind(net, id) == CHANGE_MODIFIED &&
		    !checkpoints_compare(plan, id))
			sameness_check(plan, id);
	for (uint32_t number = 1; number < net->timeline.count; number++) {
		const struct event *event = &net->timeline.events[number];

		if (event->flags & EVENT_IN_SPAN && net_is(net, event->node, NODE_CHECKING) &&
		    is_local(net, event->node))
			check_event(plan, number);
	}
	check_groups(plan, integrity_check);
}
