// SPDX-License-Identifier: MIT
#include "backends/trash/journal/net.h"

#include "backends/trash/journal/database.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

static bool is_elsewhere(const struct entry *entry, const char *path)
{
	return entry->flags & (ENTRY_REMOTE | ENTRY_ASTRAY) || *path != '/';
}

static struct slot reach_slot(struct net *net, const struct kept *kept, const char *path,
			      enum expectation expectation)
{
	if (is_elsewhere(&kept->entry, path))
		return (struct slot){ TREE_ELSEWHERE, path };
	return moves_reach(net, kept, path, expectation);
}

static uint32_t last_in(const struct net *net, struct slot slot)
{
	return tree_find(&net->tree, slot.parent, slot.name, strlen(slot.name));
}

// Whatever the model has there has gone without a record.
static void vacate(struct net *net, struct slot slot)
{
	uint32_t occupant = last_in(net, slot);

	if (occupant && !net_is(net, occupant, NODE_REMOVED))
		net_node(net, occupant)->flags |= NODE_REMOVED | NODE_DIVERGED;
}

// Whether an entry finds the file as an earlier event did. A process may be killed between its
// entry and its call, and then that event has changed nothing.
static bool finds_the_same(struct net *net, uint32_t earlier, const struct entry *entry)
{
	const struct entry before = timeline_read(&net->timeline, earlier).entry;

	return before.inode == entry->inode && before.size == entry->size &&
	       before.mtime == entry->mtime && !(entry->flags & ENTRY_REMOTE);
}

static uint32_t subject_of(struct net *net, struct slot slot, enum record_kind kind,
			   const struct entry *entry)
{
	uint32_t last = last_in(net, slot), node;
	bool present;

	if (entry && kind != RECORD_CREATE && net_is(net, last, NODE_REMOVED) &&
	    net_node(net, last)->last && !net_is(net, last, NODE_TREE | NODE_FORMAT_1) &&
	    finds_the_same(net, net_node(net, last)->last, entry))
		net_node(net, last)->flags &= ~(uint32_t)NODE_REMOVED;
	present = last && !net_is(net, last, NODE_REMOVED);

	// Two processes that race to create one file both record it.
	if (present && (kind != RECORD_CREATE || net_is(net, last, NODE_CREATED)))
		return last;
	vacate(net, slot);
	if (kind == RECORD_CREATE) {
		node = tree_add(&net->tree, slot.parent, slot.name, strlen(slot.name));
		net_node(net, node)->flags |= NODE_CREATED;
		return node;
	}
	node = moves_add_found(net, slot, entry ? entry->inode : 0);
	if (last)
		net_node(net, node)->flags |= NODE_DIVERGED;
	return node;
}

static void pin_ancestors(struct net *net, uint32_t node)
{
	if (net_is_disposable(net, node))
		return;
	while ((node = net_node(net, node)->parent))
		if (net_is(net, node, NODE_CREATED))
			net_node(net, node)->flags |= NODE_PINNED;
}

// Only the first version of a file matters, except where every entry is retraced.
static void play_write(struct net *net, struct event *event, const struct kept *kept, bool retraced)
{
	struct node *node = net_node(net, event->node);
	bool appends = kept->kind == RECORD_APPEND;

	if (node->flags & NODE_WRITTEN && !appends && !net_is_disposable(net, event->node))
		retraced |= finds_the_same(net, node->content, &kept->entry);
	// A name that was removed in between can be joined again only to the version of that time.
	retraced |= kept->state == KEPT_PENDING && map_get(&net->shared, kept_inode_key(kept));
	if (kept->entry.flags & ENTRY_UNKEPT ||
	    (!retraced && node->flags & (HAS_EARLIER_BYTES | (appends ? NODE_APPENDED : 0))))
		event->flags |= EVENT_REDUNDANT;
	// Through a new link, it has changed a file that may be older.
	if (kept->entry.links > 1 && !S_ISDIR(kept->entry.mode))
		node->flags |= NODE_PINNED;
	if (node->flags & HAS_EARLIER_BYTES)
		return;
	if (kept->kind == RECORD_LOST || kept->entry.flags & ENTRY_UNKEPT)
		node->flags |= NODE_NOT_KEPT;
	else
		node->flags |= appends ? NODE_APPENDED : NODE_WRITTEN;
}

static void play_rename(struct net *net, struct event *event, const struct kept *kept)
{
	struct slot to = reach_slot(net, kept, kept->entry.detail, MAY_BE_NEW);

	// The first half of an exchange takes the place of the second, whose event must find it.
	if (kept->kind == RECORD_EXCHANGE && !(event->flags & EVENT_SECOND))
		event[1].node = subject_of(net, to, RECORD_EXCHANGE, NULL);
	else if (kept->kind == RECORD_MOVE && last_in(net, to) != event->node)
		vacate(net, to);
	moves_play(net, event->node, kept, to);
	net_node(net, event->node)->flags |= NODE_MOVED;
}

static void note_event(struct net *net, uint32_t number, const struct kept *kept, bool retraced)
{
	const struct event *event = &net->timeline.events[number];
	struct node *node = net_node(net, event->node);
	enum change_class class = class_of(kept);

	if (!node->first)
		node->first = number;
	node->last = number;
	if (!node->content && (kept->kind == RECORD_REMOVE || kept->kind == RECORD_OVERWRITE))
		node->content = number;
	if (class > node->class)
		node->class = class;
	if (S_ISDIR(kept->entry.mode) && !(event->flags & EVENT_SECOND))
		node->flags |= NODE_DIRECTORY;
	if (kept->entry.flags & ENTRY_REMOTE)
		node->flags |= NODE_REMOTE;
	if (kept->operation->header.version < 2)
		node->flags |= NODE_FORMAT_1;
	if (retraced)
		node->flags |= NODE_PINNED;
	if (S_ISREG(kept->entry.mode) && kept->entry.links > 1 && kept_is_in_place(kept))
		map_set(&net->shared, kept_inode_key(kept), 1);
}

// Remembers that a new name is a hard link to an older one.
static void note_link(struct net *net, uint32_t link, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	uint32_t source, origin;
	struct slot slot;

	if (*entry->detail != '/' || entry->flags & (ENTRY_SCRATCH | ENTRY_ASTRAY | ENTRY_REMOTE))
		return;
	slot = reach_slot(net, kept, entry->detail, MUST_EXIST);
	source = last_in(net, slot);
	if (!source)
		source = tree_add(&net->tree, slot.parent, slot.name, strlen(slot.name));
	origin = (uint32_t)map_get(&net->origins, source);
	if (map_set(&net->origins, link, origin ? origin : source) < 0)
		net->tree.failed = true;
}

// What is written through such a link changes the older file, for as long as that has its name.
static uint32_t follow_link(const struct net *net, uint32_t link, const struct kept *kept)
{
	uint32_t origin = (uint32_t)map_get(&net->origins, link);

	if (!origin || kept->entry.links <= 1 ||
	    (kept->kind != RECORD_OVERWRITE && kept->kind != RECORD_APPEND &&
	     kept->kind != RECORD_ALTER))
		return link;
	for (uint32_t id = origin; id; id = net_node(net, id)->parent)
		if (net_is(net, id, NODE_REMOVED))
			return link;
	return origin;
}

// Nothing is left to look at where a link was written to and then removed, but the removal's entry
// describes the file.
static void note_unlink(struct net *net, uint32_t number, const struct entry *entry)
{
	uint32_t origin = (uint32_t)map_get(&net->origins, net->timeline.events[number].node);
	uint32_t write = net_node(net, origin)->last;

	if (write && timeline_read(&net->timeline, write).entry.inode == entry->inode &&
	    map_set(&net->witnesses, write, number) < 0)
		net->tree.failed = true;
}

static void play(struct net *net, uint32_t number)
{
	struct event *event = &net->timeline.events[number];
	const struct kept kept = timeline_read(&net->timeline, number);
	const struct header *header = &kept.operation->header;
	// Format 1 has no creations to go by, and a redo must be the exact mirror of its undo.
	bool retraced = header->version < 2 || header->depth > 0;
	struct slot slot;

	if (kept.kind == RECORD_EFFECT || !*kept.entry.path)
		return;
	moves_catch_up(net, &kept);
	slot = reach_slot(net, &kept, kept.entry.path,
			  kept.kind == RECORD_CREATE ? MAY_BE_NEW : MUST_EXIST);
	event->parent = slot.parent;
	if (strcmp(kept.entry.path, "/") == 0)
		event->node = TREE_ROOT;
	else if (!event->node)
		event->node =
			follow_link(net, subject_of(net, slot, kept.kind, &kept.entry), &kept);
	note_event(net, number, &kept, retraced);
	pin_ancestors(net, event->node);
	switch (kept.kind) {
	case RECORD_REMOVE:
		net_node(net, event->node)->flags |=
			NODE_REMOVED | (kept.entry.flags & ENTRY_TREE ? NODE_TREE : 0);
		if (kept.entry.flags & ENTRY_COPY && kept.entry.links != 1 &&
		    S_ISREG(kept.entry.mode))
			map_set(&net->split, kept_inode_key(&kept), 1);
		if (kept.entry.flags & ENTRY_UNKEPT && !net_is(net, event->node, NODE_WRITTEN))
			net_node(net, event->node)->flags |= NODE_NOT_KEPT;
		note_unlink(net, number, &kept.entry);
		break;
	case RECORD_MOVE:
	case RECORD_EXCHANGE:
		play_rename(net, event, &kept);
		break;
	case RECORD_ALTER:
		net_node(net, event->node)->flags |= NODE_ALTERED;
		break;
	case RECORD_CREATE:
		if (kept.entry.flags & ENTRY_TREE)
			net_node(net, event->node)->flags |= NODE_FILLED;
		else if (!retraced)
			note_link(net, event->node, &kept);
		break;
	default:
		play_write(net, event, &kept, retraced);
	}
	pin_ancestors(net, event->node);
}

// An event outside the span changes no node, and is only tied to the node at its path.
static void observe(struct net *net, uint32_t number)
{
	struct event *event = &net->timeline.events[number];
	const struct kept kept = timeline_read(&net->timeline, number);

	if (is_elsewhere(&kept.entry, kept.entry.path))
		return;
	moves_catch_up(net, &kept);
	event->node = tree_find_path(&net->tree, TREE_ROOT, kept.entry.path);
	if (kept.kind == RECORD_MOVE && (!event->node || !net_node(net, event->node)->first)) {
		event->node = tree_find_path(&net->tree, TREE_ROOT, kept.entry.detail);
		event->flags |= EVENT_ARRIVES;
	}
	moves_observe(net, number, &kept);
}

// A directory that the span made and removed whole may have been given files by someone else.
static void pin_if_fuller(struct net *net, uint32_t top)
{
	if (net_node(net, top)->class == CLASS_WORK &&
	    timeline_read(&net->timeline, net_node(net, top)->last).entry.files >
		    net_count_files(net, top, 0)) {
		net_node(net, top)->flags |= NODE_PINNED | NODE_DIVERGED;
		pin_ancestors(net, top);
	}
}

// Even a reader of a database leaves an empty log beside it.
static bool is_empty_log(struct net *net, uint32_t id)
{
	const char *name = tree_name(&net->tree, id);
	struct settled settled;

	return net_is(net, id, NODE_CREATED) && name[database_path_length(name)] &&
	       timeline_read_settled(&net->timeline, net_node(net, id)->last, 0, &settled) &&
	       settled.size == 0;
}

// A new directory is no more than what it was made for, such as build output or a cache.
static void class_by_contents(struct net *net, uint32_t id)
{
	struct node *directory = net_node(net, id);
	enum change_class class = CLASS_HOUSEKEEPING;
	bool empty = true;

	for (id = directory->child; id; id = net_node(net, id)->sibling) {
		if (net_is(net, id, NODE_GONE))
			continue;
		if (!net_is_disposable(net, id))
			return;
		class = MAX(class, net_node(net, id)->class);
		empty = false;
	}
	if (!empty)
		directory->class = MIN(directory->class, class);
}

// Likewise for one that was emptied and then removed, as by `cargo clean`.
static void class_by_former_contents(struct net *net, uint32_t id)
{
	struct node *directory = net_node(net, id);
	enum change_class class = CLASS_ROUTINE;
	bool empty = true;

	for (id = directory->child; id; id = net_node(net, id)->sibling) {
		if (net_is(net, id, NODE_CREATED))
			continue;
		class = MAX(class, net_node(net, id)->class);
		empty &= !net_node(net, id)->first;
	}
	if (!empty)
		directory->class = MIN(directory->class, class);
}

static void conclude(struct net *net)
{
	moves_catch_up(net, NULL);
	tree_link(&net->tree);
	for (uint32_t top = TREE_ROOT; top <= TREE_ELSEWHERE; top++)
		for (uint32_t id = top; id; id = tree_next(&net->tree, id, top, true))
			if (net_is(net, id, NODE_REMOVED) ||
			    net_is(net, net_node(net, id)->parent, NODE_GONE))
				net_node(net, id)->flags |= NODE_GONE;
	for (uint32_t id = TREE_ELSEWHERE + 1; id < net->tree.count; id++) {
		struct node *node = net_node(net, id);
		struct node *replacement = net_node(net, net_replacement(net, id));

		if (node->flags & NODE_TREE &&
		    (node->flags & (NODE_CREATED | NODE_FILLED)) == NODE_CREATED)
			pin_if_fuller(net, id);
		if (node->class == CLASS_WORK && is_empty_log(net, id))
			node->class = CLASS_ROUTINE;
		if (replacement->first)
			replacement->flags |= NODE_REPLACEMENT;
	}
	for (uint32_t id = (uint32_t)net->tree.count - 1; id > TREE_ELSEWHERE; id--) {
		if (net_is_disposable(net, id) && !net_is(net, id, NODE_FILLED))
			class_by_contents(net, id);
		else if (net_is(net, id, NODE_REMOVED) &&
			 !net_is(net, id, NODE_TREE | NODE_MOVED | NODE_FORMAT_1))
			class_by_former_contents(net, id);
	}
}

int net_build(struct net *net)
{
	if (tree_init(&net->tree) < 0)
		return -1;
	timeline_sort(&net->timeline);
	for (uint32_t number = 1; number < net->timeline.count && net_check(net) == 0; number++) {
		if (net->timeline.events[number].flags & EVENT_IN_SPAN)
			play(net, number);
		else
			observe(net, number);
	}
	if (net_check(net) == 0)
		conclude(net);
	return net_check(net);
}

int net_check(const struct net *net)
{
	if (!net->tree.failed && !net->timeline.error)
		return 0;
	errno = net->tree.failed ? ENOMEM : net->timeline.error;
	return -1;
}

void net_clear(struct net *net)
{
	timeline_clear(&net->timeline);
	tree_clear(&net->tree);
	moves_clear(&net->moves);
	map_clear(&net->split);
	map_clear(&net->shared);
	map_clear(&net->origins);
	map_clear(&net->witnesses);
}
