// SPDX-License-Identifier: MIT
// A file that comes back as a copy has a new inode, while earlier entries still name the old one.
// The copy is its stand-in. An undo notes each in its own journal, so that later undos know it too.
#ifndef BELAY_UNDO_STAND_INS_H
#define BELAY_UNDO_STAND_INS_H

#include "backends/trash/journal/kept.h"
#include "common/map.h"

#define MOST_INODES 16

// Starts zeroed.
struct stand_ins {
	struct known_stand_in *items;
	size_t count;
	struct map newest; // from the inode_key of an original to an item, counted from 1
};

// The inodes that one file may have had: its own, then its stand-ins, the newest first.
struct inodes {
	struct inode_ref items[MOST_INODES];
	size_t count;
};

// Call it in the order in which they were made.
void stand_ins_add(struct stand_ins *stand_ins, const struct stand_in *stand_in);
struct inodes stand_ins_of(const struct stand_ins *stand_ins, struct inode_ref original);
void stand_ins_clear(struct stand_ins *stand_ins);

struct inode_ref inode_ref_of(const struct entry *entry);
bool inode_ref_matches(struct inode_ref ref, const struct statx *status);
bool inodes_include(const struct inodes *inodes, const struct statx *status);

#endif
