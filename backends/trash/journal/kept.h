// SPDX-License-Identifier: MIT
// An entry of a journal, with what its notes say has become of it.
#ifndef BELAY_JOURNAL_KEPT_H
#define BELAY_JOURNAL_KEPT_H

#include "backends/trash/keep/record.h"
#include "common/sys.h"

// From an entry to its call, on a busy machine.
#define CALL_DELAY (2 * NS_PER_SECOND)

enum kept_state {
	KEPT_PENDING,   // in the trash, or a move that still stands
	KEPT_IDLE,      // opened for writing, and so far not changed
	KEPT_UNCHANGED, // and settled so
	KEPT_UNDONE,
	KEPT_SUPERSEDED, // undone, and its blob can still be restored
	KEPT_PURGED,
	KEPT_CANCELLED, // the call failed
};

// Of an item of the desktop's trash.
enum whereabouts {
	ITEM_AT_HAND,
	ITEM_TAKEN,           // restored or emptied there
	ITEM_WENT_WITH_TRASH, // which an undo may bring back
};

struct kept {
	enum record_kind kind;
	enum kept_state state;
	struct entry entry; // a tree's figures are less what has been taken out of it
	const struct operation *operation;
	size_t number; // from 1, in the order written: the N of the id OP.N
	uint64_t offset,
		settled; // of its record in the journal, and of its last `settled` note or 0
	uint64_t undone_by, redone_by; // a tree that is still pending has been undone in part
	uint64_t reversed_in;          // the last entry that the undo wrote for it
	uint64_t undoing;              // the inode of an UNDOING note
	// See desktop.h. All but the first are of a head.
	size_t head; // its number, or 0
	const char *item_store;
	const char *item; // NULL until it is exported
	uint64_t can;
	enum whereabouts whereabouts;
	// Set by operation_fold.
	struct kept *top; // the outermost removed directory that held it, or itself
	uint64_t files;   // of a top: with all that it held
	uint64_t size;
	bool precious;
};

// Takes in a note on the entry. Of a GATHERED one, `head` is the number of the entry it names.
void kept_apply_note(struct kept *kept, const struct record *record, size_t head);

// Whether its call took effect, as far as anyone has seen.
bool kept_is_change(const struct kept *kept);
// Whether it is a change that has not been undone, kept or not.
bool kept_stands(const struct kept *kept);
// Whether it is a move or an exchange, whose detail is a second path.
bool kept_is_rename(const struct kept *kept);
// Whether it changes a file where it is, and so under all its names.
bool kept_is_in_place(const struct kept *kept);
// Whether the entry stands for bytes or a name that the trash can give back.
bool kept_is_content(const struct kept *kept);
// Whether it is a directory that was empty when it was removed.
bool kept_is_bare_directory(const struct kept *kept);
// Whether it is a tree, and the path lies below it.
bool kept_holds(const struct kept *kept, const char *path);
// Whether the trash may still spend room on it.
bool kept_may_have_blob(const struct kept *kept);
// Whether undo has anything to do for it.
bool kept_is_undoable(const struct kept *kept);

// A hash of a device and an inode number, and that of the entry's.
uint64_t inode_key(uint64_t device, uint64_t inode);
uint64_t kept_inode_key(const struct kept *kept);
// Whether a file has the entry's device and inode number, which a later file may have been given.
bool kept_has_inode(const struct kept *kept, const struct statx *status);
// Whether the file is known to have been made after the entry was written.
bool kept_is_older_than(const struct kept *kept, const struct statx *status);

#endif
