// SPDX-License-Identifier: MIT
#include "backends/trash/undo/trace.h"

#include "backends/trash/journal/database.h"
#include "backends/trash/journal/fingerprint.h"
#include "common/hash.h"

// In plan->last_on_inode.
#define INTERRUPTED UINT64_MAX
// In plan->interim: no entry has kept that version yet.
#define UNKEPT UINT64_MAX
// Within one step, an earlier write may be the step's own, by a holder that the settler missed.
#define OWN_WRITE_LAG NS_PER_SECOND

enum path_history {
	PATH_RESTORED = 1,
	PATH_CHANGED,
};

// The state in which an event found its file.
static struct settled state_before(struct plan *plan, uint32_t event)
{
	const struct kept kept = timeline_read(&plan->net.timeline, event);

	return (struct settled){ .at = kept.entry.id,
				 .time = kept.entry.time,
				 .mode = kept.entry.mode,
				 .inode = kept.entry.inode,
				 .size = kept.entry.size,
				 .mtime = kept.entry.mtime,
				 .hash = blob_fingerprint(plan->settings->root, &kept) };
}

static bool read_witness(struct plan *plan, uint32_t event, struct settled *settled)
{
	uint32_t witness = (uint32_t)map_get(&plan->net.witnesses, event);

	if (witness)
		*settled = state_before(plan, witness);
	return witness != 0;
}

bool trace_outcome(struct plan *plan, uint32_t event, uint32_t next, struct settled *settled)
{
	struct timeline *timeline = &plan->net.timeline;

	if (timeline_read_settled(timeline, event, next, settled) && settled->mode &&
	    (timeline->events[event].kind == RECORD_CREATE ||
	     settled->inode == timeline_read(timeline, event).entry.inode))
		return true;
	return read_witness(plan, event, settled);
}

bool trace_matches(const struct settled *left, const char *path, const struct statx *status)
{
	bool same_times = status->stx_ino == left->inode && status->stx_size == left->size &&
			  sys_nanoseconds(status->stx_mtime) == left->mtime;
	// A write within one tick of the clock that stamps files moves no time.
	bool times_tell = sys_nanoseconds(status->stx_ctime) == left->ctime &&
			  left->time - left->ctime > FILE_TIME_LAG;

	// A refresh gives the index a new file, with the usual mode.
	if (status->stx_mode != left->mode && !fingerprint_is_git_index(path))
		return false;
	if (!left->hash || (same_times && times_tell))
		return same_times;
	return fingerprint_path(path) == left->hash;
}

// Finds the last event on each file that had several names. The span's own count, and the undos'.
static void list_linked(struct plan *plan)
{
	struct timeline *timeline = &plan->net.timeline;

	plan->has_listed_linked = true;
	for (uint32_t number = 1; number < timeline->count; number++) {
		struct kept kept = timeline_read(timeline, number);
		struct settled left = { .inode = kept.entry.inode };
		bool is_link = kept.kind == RECORD_CREATE && *kept.entry.detail;

		if (!(timeline->events[number].flags & EVENT_IN_SPAN) &&
		    kept.operation->undoes.count == 0)
			continue;
		if ((!is_link && kept.entry.links <= 1) || S_ISDIR(kept.entry.mode) ||
		    (kept.kind != RECORD_REMOVE && !trace_outcome(plan, number, 0, &left)))
			continue;
		if (map_set(&plan->linked, inode_key(kept.entry.device, left.inode), number) < 0)
			plan->net.tree.failed = true;
	}
}

static bool find_last_state(struct plan *plan, uint64_t key, struct settled *left)
{
	uint32_t number;

	if (!plan->has_listed_linked)
		list_linked(plan);
	number = (uint32_t)map_get(&plan->linked, key);
	if (!number || plan->net.timeline.events[number].kind != RECORD_REMOVE)
		return number && trace_outcome(plan, number, 0, left);
	*left = state_before(plan, number);
	return true;
}

bool trace_is_as_last_seen(struct plan *plan, uint64_t key, const char *path,
			   const struct statx *status)
{
	struct settled left;

	return find_last_state(plan, key, &left) && trace_matches(&left, path, status);
}

// Whether an event found the file as the previous one left it.
static bool follows(struct plan *plan, uint32_t previous, uint32_t number)
{
	struct timeline *timeline = &plan->net.timeline;
	const struct event *event = &timeline->events[number];
	struct settled left;
	struct kept kept;

	if (event->flags & (EVENT_ARRIVES | EVENT_SECOND) || event->kind == RECORD_CREATE ||
	    !trace_outcome(plan, previous, number, &left) || S_ISDIR(left.mode))
		return true;
	kept = timeline_read(timeline, number);
	if (operation_step(timeline_operation(timeline, previous)) ==
		    operation_step(kept.operation) &&
	    (kept.entry.mtime < left.time + OWN_WRITE_LAG || kept.entry.mtime > kept.entry.time))
		return true;
	if (kept.entry.mode != left.mode)
		return false;
	if (kept.entry.size == left.size && kept.entry.mtime == left.mtime)
		return true;
	// `git gc` writes each reflog anew.
	if (kept.entry.size == left.size && class_is_git_internal(&kept) &&
	    strstr(kept.entry.path, "/logs/") && kept.kind == RECORD_APPEND)
		return true;
	// An append or a move has no bytes to compare, but the next entry's may show the same.
	return left.hash && blob_fingerprint(plan->settings->root, &kept) == left.hash;
}

// A step that has been undone, and the undo, come to nothing together.
static bool is_neutral(const struct timeline *timeline, uint32_t number)
{
	return !(timeline->events[number].flags & EVENT_STANDS) ||
	       timeline_operation(timeline, number)->undoes.count > 0;
}

static void note_path(struct plan *plan, const char *path, bool neutral)
{
	uint64_t key = hash_of_string(path);

	if (map_get(&plan->restored_paths, key) != PATH_CHANGED)
		map_set(&plan->restored_paths, key, neutral ? PATH_RESTORED : PATH_CHANGED);
}

bool trace_is_restored(const struct plan *plan, const char *path)
{
	return map_get(&plan->restored_paths, hash_of_string(path)) == PATH_RESTORED;
}

// Such an undo takes the file past the state in which the event left it.
static bool undoes_earlier_step(const struct timeline *timeline, const struct operation *operation,
				uint32_t event)
{
	return operation->header.depth == 1 && operation->undoes.count > 0 &&
	       operation->undoes.items[0] < timeline_operation(timeline, event)->id;
}

// Whether an undo's event has left the file with the bytes that the span's event did. What came
// between is then of no account, although some of it may be unseen, as a write under another name
// is.
static bool brings_back(struct plan *plan, uint32_t number, uint32_t in_span, uint32_t next)
{
	const struct event *event = &plan->net.timeline.events[number];
	struct settled then, now;

	return timeline_operation(&plan->net.timeline, number)->undoes.count > 0 &&
	       (event->kind != RECORD_MOVE || event->flags & EVENT_ARRIVES) &&
	       trace_outcome(plan, in_span, next, &then) && trace_outcome(plan, number, 0, &now) &&
	       then.hash && then.hash == now.hash && then.mode == now.mode;
}

// `in_span` has, for each node that an outsider has touched, the span's last event on it before
// that.
static void trace_outsider(struct plan *plan, uint32_t number, struct map *in_span)
{
	struct timeline *timeline = &plan->net.timeline;
	const struct operation *operation = timeline_operation(timeline, number);
	uint32_t id = timeline->events[number].node;
	struct node *node = net_node(&plan->net, id);
	const struct kept kept = timeline_read(timeline, number);
	bool neutral = is_neutral(timeline, number);

	note_path(plan, kept.entry.path, neutral);
	if (kept_is_rename(&kept))
		note_path(plan, kept.entry.detail, neutral);
	if (!node->latest)
		return;
	if (!node->next && map_set(in_span, id, node->latest) < 0)
		plan->net.tree.failed = true;
	if (!neutral || undoes_earlier_step(timeline, operation, (uint32_t)map_get(in_span, id)) ||
	    !follows(plan, node->latest, number))
		node->flags |= NODE_CHANGED_LATER;
	if (operation->undoes.count > 0 && !operation->finished)
		node->flags |= NODE_RESUMED;
	if (!node->next)
		node->next = number;
	node->latest = number;
	if (node->flags & NODE_CHANGED_LATER &&
	    brings_back(plan, number, (uint32_t)map_get(in_span, id), node->next))
		node->flags &= ~(uint32_t)NODE_CHANGED_LATER;
}

uint32_t trace_last_on_inode(const struct plan *plan, uint64_t key)
{
	uint64_t last = map_get(&plan->last_on_inode, key);

	return last == INTERRUPTED ? 0 : (uint32_t)last;
}

// A change under one name of a file shows under the others. Returns whether the event is on such a
// file, and the span accounts for all that has happened to that so far.
static bool trace_inode(struct plan *plan, uint32_t number)
{
	struct kept kept;
	struct settled made;
	uint64_t key, last;

	if (plan->net.shared.count == 0)
		return false;
	kept = timeline_read(&plan->net.timeline, number);
	if (kept.kind == RECORD_CREATE)
		kept.entry.inode = trace_outcome(plan, number, 0, &made) ? made.inode : 0;
	key = kept_inode_key(&kept);
	last = map_get(&plan->last_on_inode, key);
	if (!map_get(&plan->net.shared, key) || last == INTERRUPTED)
		return false;
	if (last && !follows(plan, (uint32_t)last, number)) {
		map_set(&plan->last_on_inode, key, INTERRUPTED);
		return false;
	}
	// A new name does not say what it found, and a removal leaves nothing to look at.
	if (!last || (kept.kind != RECORD_CREATE && kept.kind != RECORD_REMOVE))
		map_set(&plan->last_on_inode, key, number);
	return last != 0;
}

static void note_interim(struct plan *plan, uint32_t id, uint64_t event)
{
	if (map_set(&plan->interim, id, event) < 0)
		plan->net.tree.failed = true;
}

// A tree goes with one entry, which says nothing of the state of each file in it.
static bool had_changed_in_tree(struct plan *plan, uint32_t id, uint32_t removal)
{
	uint32_t last = net_node(&plan->net, id)->last;
	uint64_t device = timeline_read(&plan->net.timeline, last).entry.device;
	struct settled left;
	struct blob blob;
	bool changed;

	if (!trace_outcome(plan, last, removal, &left) ||
	    trace_last_on_inode(plan, inode_key(device, left.inode)) > last ||
	    !S_ISREG(left.mode) || !left.hash || versions_find_in_holder(plan, id, &blob) < 0)
		return false;
	changed = sys_nanoseconds(blob.status.stx_mtime) > left.time &&
		  fingerprint_file(blob.dirfd, blob.name, blob.name) != left.hash;
	blob_close(&blob);
	return changed;
}

uint32_t trace_interim(struct plan *plan, uint32_t id)
{
	struct net *net = &plan->net;
	const struct node *node = net_node(net, id);
	uint64_t event = map_get(&plan->interim, id);
	uint32_t holder;

	if (!node->first || node->class != CLASS_WORK ||
	    node->flags & (NODE_CREATED | NODE_DIRECTORY | NODE_IN_GROUP | NODE_FORMAT_1))
		return 0;
	if (event && event != UNKEPT)
		return (uint32_t)event;
	holder = node->flags & NODE_REMOVED ? 0 : net_holder(net, id);
	if (holder && (event || had_changed_in_tree(plan, id, net_node(net, holder)->last)))
		return net_node(net, holder)->last;
	return 0;
}

void trace_nodes(struct plan *plan)
{
	struct net *net = &plan->net;
	struct map in_span = { 0 };

	for (uint32_t number = 1; number < net->timeline.count; number++) {
		const struct event *event = &net->timeline.events[number];
		struct node *node = net_node(net, event->node);
		bool accounted;

		if (!(event->flags & EVENT_IN_SPAN)) {
			trace_outsider(plan, number, &in_span);
			continue;
		}
		if (!event->node || node->flags & NODE_REMOTE)
			continue;
		accounted = trace_inode(plan, number);
		if (node->flags & NODE_CHANGED_LATER ||
		    (node->latest && !accounted && !follows(plan, node->latest, number))) {
			node->flags |= NODE_DIVERGED;
			note_interim(plan, event->node, UNKEPT);
		}
		if ((event->kind == RECORD_REMOVE || event->kind == RECORD_OVERWRITE) &&
		    map_get(&plan->interim, event->node) == UNKEPT)
			note_interim(plan, event->node, number);
		node->flags &= ~(uint32_t)(NODE_CHANGED_LATER | NODE_RESUMED);
		node->next = 0;
		node->latest = number;
	}
	map_clear(&in_span);
	// A save by rename carries someone else's edit on into a new file.
	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++) {
		const char *name = tree_name(&net->tree, id);
		uint32_t heir;

		if (!net_is(net, id, NODE_DIVERGED) || !net_is(net, id, NODE_REMOVED) ||
		    !net_node(net, id)->first || net_is(net, id, NODE_FORMAT_1 | NODE_DIRECTORY))
			continue;
		heir = tree_find(&net->tree, net_node(net, id)->parent, name, strlen(name));
		if (!net_is(net, heir, NODE_GONE) && net_node(net, heir)->first) {
			net_node(net, heir)->flags |= NODE_DIVERGED;
			plan_depend(plan, id, heir);
		}
	}
}
