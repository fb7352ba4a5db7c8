// SPDX-License-Identifier: MIT
// Where an entry's path leads in the model, when a directory's move has made that path stale:
//
// - A move is recorded before it is made. Until then, other processes still record what they do in
//   the directory under its old path.
// - An undo may have reversed the move and left later entries standing, which name the new path.
//   The model then makes the move all the same, and takes it back where the undo did. If the
//   move came before the span, the model just gives the directory its old name again.
#ifndef BELAY_JOURNAL_MOVES_H
#define BELAY_JOURNAL_MOVES_H

#include "backends/trash/journal/kept.h"
#include "common/map.h"

struct net;

// A name in a directory of the model.
struct slot {
	uint32_t parent;
	const char *name;
};

// Starts zeroed.
struct moves {
	struct departure *departures;
	size_t departure_count;
	struct map by_slot;     // the last departure from each, counted from 1
	uint64_t stale_until;   // the uptime after which no directory's old path is to be expected
	struct map intruders;   // see moves_displaced_by
	struct map followed;    // the directories that an undo has moved, and a redo may
	struct detour *detours; // the undone moves that the model has yet to take back
	size_t detour_count;
	uint32_t next_in_span;
};

enum expectation {
	MAY_BE_NEW,
	MUST_EXIST,
};

// The slot of one of an event's paths. Adds the directories that the model lacks.
struct slot moves_reach(struct net *net, const struct kept *kept, const char *path,
			enum expectation expectation);
// The node for the file that an entry has found in the slot, where no entry has put one.
uint32_t moves_add_found(struct net *net, struct slot slot, uint64_t inode);
// Moves the node of a move or an exchange.
void moves_play(struct net *net, uint32_t node, const struct kept *kept, struct slot to);
// For each event outside the span.
void moves_observe(struct net *net, uint32_t event, const struct kept *kept);
// Takes back the undone moves that were reversed before the entry; with NULL, all that are left.
void moves_catch_up(struct net *net, const struct kept *kept);
void moves_clear(struct moves *moves);

// The node that had moved away from where this one, or a directory that held it, then turned up
// without a record; or 0. Only one of the two can have that path back.
uint32_t moves_displaced_by(const struct net *net, uint32_t node);

#endif
