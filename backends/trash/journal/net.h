// SPDX-License-Identifier: MIT
// The net change of a span: its entries played in order on a model of the file system, so that
// each file is followed across renames, and its state before the span is known.
#ifndef BELAY_JOURNAL_NET_H
#define BELAY_JOURNAL_NET_H

#include "backends/trash/journal/moves.h"
#include "backends/trash/journal/steps.h"
#include "backends/trash/journal/timeline.h"
#include "backends/trash/journal/tree.h"

#define HAS_EARLIER_BYTES (NODE_WRITTEN | NODE_NOT_KEPT)

enum change_kind {
	CHANGE_NONE, // as for a temporary; never shown
	CHANGE_REMOVED,
	CHANGE_MODIFIED, // and perhaps moved too
	CHANGE_MOVED,
	CHANGE_CREATED,
	CHANGE_METADATA,
	CHANGE_REPOSITORY, // all that changed in a git directory, or in a database's data directory
	CHANGE_EFFECT,     // a push, or a command over SSH
};

// Starts zeroed, but for timeline.root. Fill the timeline, then call net_build.
struct net {
	struct timeline timeline;
	struct tree tree;
	struct moves moves;
	struct map split;     // the inodes that lost one of several names
	struct map shared;    // those that were changed while they had several
	struct map origins;   // from a new hard link to the node of the older name
	struct map witnesses; // from an event on such a file to the link's removal after it
};

// The nodes that were at one path before the span and after it. Either may be 0.
struct file_nodes {
	uint32_t old, new;
};

int net_build(struct net *net);
void net_clear(struct net *net);
// Fails if a read or an allocation has failed since the net was built.
int net_check(const struct net *net);

static inline struct node *net_node(const struct net *net, uint32_t node)
{
	return &net->tree.nodes[node];
}

static inline bool net_is(const struct net *net, uint32_t node, uint32_t flags)
{
	return net->tree.nodes[node].flags & flags;
}

// Whether undoing it takes no more than putting it in the trash.
static inline bool net_is_disposable(const struct net *net, uint32_t node)
{
	return net_is(net, node, NODE_CREATED) && !net_is(net, node, NODE_PINNED);
}

enum change_kind net_kind(const struct net *net, uint32_t node);
bool net_has_moved(const struct net *net, uint32_t node);
// The created file that has taken a removed one's place, or 0.
uint32_t net_replacement(const struct net *net, uint32_t node);
// The removed tree that holds the node, or 0.
uint32_t net_holder(const struct net *net, uint32_t node);
// The git directory that holds the node and was there both before and after, or 0.
uint32_t net_repository(const struct net *net, uint32_t node);
// Of the file at `inside` ("/a/b") in a directory.
struct file_nodes net_file_nodes(const struct net *net, uint32_t directory, const char *inside);
// Enters the node as the old file, the new one or both, unless it is neither.
void net_add_file_node(const struct net *net, uint32_t node, struct file_nodes *nodes);
// How many files with all of these flags the model has in a tree, when that was removed.
uint64_t net_count_files(const struct net *net, uint32_t top, uint32_t flags);
// Adds the node's change to the tally.
void net_count(struct net *net, uint32_t node, struct change_tally *tally);

#endif
