// SPDX-License-Identifier: MIT
#include "backends/trash/journal/moves.h"

#include "backends/trash/journal/net.h"
#include "common/array.h"
#include "common/path.h"

#include <stdlib.h>
#include <string.h>

// A node's move away from a slot.
struct departure {
	uint32_t node;
	const struct operation *operation;
	uint64_t at; // uptime
	uint64_t inode;
};

// An undone move that the model has made.
struct detour {
	uint32_t node;
	uint32_t from, name; // where the undo has put it back
	uint32_t displaced;  // the node that had its new name before it
	uint64_t undo;
};

static const struct departure *find_departure(const struct moves *moves, uint32_t parent,
					      const char *name, size_t length)
{
	uint64_t number = map_get(&moves->by_slot, tree_slot_key(parent, name, length));

	return number ? &moves->departures[number - 1] : NULL;
}

// A process may be killed between its entry and its move. Returns whether that can be so.
static bool cancel_move(struct net *net, uint32_t id, struct slot from)
{
	struct event *last = &net->timeline.events[net_node(net, id)->last];

	if (last->kind != RECORD_MOVE || last->parent != from.parent ||
	    net_is(net, id, NODE_REMOVED))
		return false;
	last->flags |= EVENT_REDUNDANT;
	tree_move(&net->tree, id, from.parent, from.name);
	return true;
}

static uint32_t add_intruder(struct net *net, uint32_t parent, const char *name, size_t length)
{
	const struct departure *departure = find_departure(&net->moves, parent, name, length);
	uint32_t id = tree_add(&net->tree, parent, name, length);

	if (departure && map_set(&net->moves.intruders, id, departure->node) < 0)
		net->tree.failed = true;
	return id;
}

uint32_t moves_add_found(struct net *net, struct slot slot, uint64_t inode)
{
	size_t length = strlen(slot.name);
	const struct departure *departure =
		find_departure(&net->moves, slot.parent, slot.name, length);

	if (!departure || departure->inode != inode)
		return add_intruder(net, slot.parent, slot.name, length);
	return cancel_move(net, departure->node, slot)
		       ? departure->node
		       : tree_add(&net->tree, slot.parent, slot.name, length);
}

uint32_t moves_displaced_by(const struct net *net, uint32_t id)
{
	uint32_t displaced = 0;

	for (; id && !displaced && net->moves.intruders.count > 0;
	     id = net_node(net, id)->old_parent)
		displaced = (uint32_t)map_get(&net->moves.intruders, id);
	return displaced;
}

// The directory that another process of the run was just then moving away from the slot, or 0.
static uint32_t find_leaving(const struct net *net, const struct kept *kept, uint32_t parent,
			     const char *name, size_t length)
{
	const struct departure *departure = find_departure(&net->moves, parent, name, length);

	if (!departure || departure->operation == kept->operation ||
	    departure->operation->header.run != kept->operation->header.run ||
	    kept->entry.id - departure->at > CALL_DELAY ||
	    !net_is(net, departure->node, NODE_DIRECTORY) ||
	    net_is(net, departure->node, NODE_REMOVED))
		return 0;
	return departure->node;
}

// Whether the model knows that the entry cannot mean what lies at `rest` below this directory. All
// that a new directory holds has an entry.
static bool rules_out(const struct net *net, uint32_t directory, const char *rest,
		      enum expectation expectation)
{
	for (; directory && *rest; rest += strcspn(rest + 1, "/") + 1) {
		size_t length = strcspn(rest + 1, "/");

		if (!net_is(net, directory, NODE_CREATED) ||
		    net_is(net, directory, NODE_FILLED | NODE_REMOVED) ||
		    (!rest[length + 1] && expectation == MAY_BE_NEW))
			return false;
		directory = tree_find(&net->tree, directory, rest + 1, length);
	}
	return !directory;
}

struct slot moves_reach(struct net *net, const struct kept *kept, const char *path,
			enum expectation expectation)
{
	const char *last = path_name(path);
	bool may_be_stale = kept->entry.id <= net->moves.stale_until;
	uint32_t top = TREE_ROOT;

	for (const char *name = path + 1; name < last;) {
		size_t length = strcspn(name, "/");
		uint32_t id = tree_find(&net->tree, top, name, length);
		uint32_t leaving = may_be_stale ? find_leaving(net, kept, top, name, length) : 0;

		if (leaving && rules_out(net, id, name + length, expectation))
			id = leaving;
		else if (!id || net_is(net, id, NODE_REMOVED))
			id = add_intruder(net, top, name, length);
		top = id;
		name += length + 1;
	}
	return (struct slot){ top, last };
}

static void note_departure(struct net *net, uint32_t id, const struct kept *kept)
{
	struct moves *moves = &net->moves;
	const char *name = tree_name(&net->tree, id);
	struct departure *departure = ARRAY_PUSH(moves->departures, moves->departure_count);

	if (!departure ||
	    map_set(&moves->by_slot, tree_slot_key(net_node(net, id)->parent, name, strlen(name)),
		    moves->departure_count) < 0) {
		net->tree.failed = true;
		return;
	}
	*departure = (struct departure){ id, kept->operation, kept->entry.id, kept->entry.inode };
	if (S_ISDIR(kept->entry.mode))
		moves->stale_until = kept->entry.id + CALL_DELAY;
}

void moves_play(struct net *net, uint32_t id, const struct kept *kept, struct slot to)
{
	const struct header *header = &kept->operation->header;

	// Format 1 does not record what takes the place. A new file has no place to go back to.
	if (kept->kind == RECORD_MOVE && header->version > 1 && header->depth == 0 &&
	    (S_ISDIR(kept->entry.mode) || !net_is(net, id, NODE_CREATED)))
		note_departure(net, id, kept);
	tree_move(&net->tree, id, to.parent, to.name);
}

// What is found there from now on is accounted for.
static void forget_departure(struct net *net, const char *path)
{
	char *directory = strndup(path, path_dir_length(path));
	uint32_t parent = directory ? tree_find_path(&net->tree, TREE_ROOT, directory) : 0;
	const char *name = path_name(path);

	if (find_departure(&net->moves, parent, name, strlen(name)))
		map_set(&net->moves.by_slot, tree_slot_key(parent, name, strlen(name)), 0);
	net->tree.failed |= !directory;
	free(directory);
}

// Whether an entry of the span lies between the event and the undo that reversed it.
static bool has_span_before(struct net *net, uint32_t number, uint64_t undo)
{
	struct timeline *timeline = &net->timeline;
	uint32_t *next = &net->moves.next_in_span;

	while (*next < timeline->count &&
	       (*next <= number || !(timeline->events[*next].flags & EVENT_IN_SPAN)))
		++*next;
	return *next < timeline->count &&
	       timeline_read(timeline, *next).entry.time < ID_TO_TIME(undo);
}

static void begin_detour(struct net *net, const struct kept *kept, uint64_t undo)
{
	const struct slot from = moves_reach(net, kept, kept->entry.path, MUST_EXIST);
	const struct slot to = moves_reach(net, kept, kept->entry.detail, MAY_BE_NEW);
	uint32_t id = tree_find(&net->tree, from.parent, from.name, strlen(from.name));
	struct detour *detour = ARRAY_PUSH(net->moves.detours, net->moves.detour_count);

	if (!detour) {
		net->tree.failed = true;
		return;
	}
	if (!id || net_is(net, id, NODE_REMOVED))
		id = tree_add(&net->tree, from.parent, from.name, strlen(from.name));
	net_node(net, id)->flags |= NODE_DIRECTORY;
	*detour =
		(struct detour){ id, from.parent, net_node(net, id)->name,
				 tree_find(&net->tree, to.parent, to.name, strlen(to.name)), undo };
	moves_play(net, id, kept, to);
}

// An undo has reversed a move from before the span, and so has taken the span's changes along.
static void follow_undo(struct net *net, const struct kept *kept)
{
	uint32_t id = tree_find_path(&net->tree, TREE_ROOT, kept->entry.path);
	struct node *node;
	struct slot to;

	if (!id || net_is(net, id, NODE_CREATED | NODE_MOVED | NODE_REMOVED) ||
	    (kept->operation->header.depth > 1 && !map_get(&net->moves.followed, id)) ||
	    tree_find_path(&net->tree, TREE_ROOT, kept->entry.detail))
		return;
	to = moves_reach(net, kept, kept->entry.detail, MAY_BE_NEW);
	if (tree_is_below(&net->tree, to.parent, id))
		return;
	tree_move(&net->tree, id, to.parent, to.name);
	node = net_node(net, id);
	node->old_parent = node->parent;
	node->old_name = node->name;
	net->tree.failed |= map_set(&net->moves.followed, id, 1) < 0;
}

void moves_observe(struct net *net, uint32_t number, const struct kept *kept)
{
	uint64_t undo = timeline_move_undone_by(&net->timeline, number);

	if (net->moves.departure_count > 0 &&
	    (kept->kind == RECORD_CREATE || kept->kind == RECORD_MOVE))
		forget_departure(net,
				 kept->kind == RECORD_MOVE ? kept->entry.detail : kept->entry.path);
	if (undo && has_span_before(net, number, undo))
		begin_detour(net, kept, undo);
	else if (kept->kind == RECORD_MOVE && S_ISDIR(kept->entry.mode) &&
		 kept->operation->undoes.count > 0)
		follow_undo(net, kept);
}

static void place(struct net *net, uint32_t id, uint32_t parent, uint32_t name_offset)
{
	// The names may move as one is added.
	char *name = strdup(net->tree.names + name_offset);

	if (name)
		tree_move(&net->tree, id, parent, name);
	net->tree.failed |= !name;
	free(name);
}

// The undo's own entries, if they are loaded, name the new path until it moves the directory.
static bool is_over(const struct net *net, const struct detour *detour, const struct kept *kept)
{
	if (kept->operation->id != detour->undo)
		return kept->entry.time >= ID_TO_TIME(detour->undo);
	return kept->kind == RECORD_MOVE &&
	       tree_find_path(&net->tree, TREE_ROOT, kept->entry.path) == detour->node;
}

void moves_catch_up(struct net *net, const struct kept *kept)
{
	struct moves *moves = &net->moves;

	for (size_t i = moves->detour_count; i-- > 0;) {
		const struct detour detour = moves->detours[i];
		const struct node *displaced = net_node(net, detour.displaced);

		if (kept && !is_over(net, &detour, kept))
			continue;
		place(net, detour.node, detour.from, detour.name);
		if (detour.displaced && detour.displaced != detour.node)
			place(net, detour.displaced, displaced->parent, displaced->name);
		memmove(&moves->detours[i], &moves->detours[i + 1],
			(--moves->detour_count - i) * sizeof(detour));
		// The undo's entry stands for this one move.
		if (kept && kept->operation->id == detour.undo)
			break;
	}
}

void moves_clear(struct moves *moves)
{
	free(moves->departures);
	free(moves->detours);
	map_clear(&moves->by_slot);
	map_clear(&moves->intruders);
	map_clear(&moves->followed);
	*moves = (struct moves){ 0 };
}
