// SPDX-License-Identifier: MIT
// Writes entries and makes their blobs. The entry always comes first, and the original leaves its
// name only once it is in the store, so a kill at any instant loses nothing.
//
// Everything in this directory is async-signal-safe and may run in a vfork child: no heap, no
// stdio, no locks, little stack, and no descriptor left open.
#ifndef BELAY_KEEP_H
#define BELAY_KEEP_H

#include "backends/trash/keep/delta.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"
#include "common/copy.h"

// An entry that has been written, and can still be cancelled.
struct receipt {
	uint64_t op;
	struct record record;
	struct store store;
	uint64_t replacement; // the inode that keep_by_replacing put at the path, or 0
};

// The working space for one call. It is large, but only the pages in use cost anything.
struct keep {
	struct author *author;
	_Atomic uint32_t *calls; // tells the settler that an entry may be ahead of its call
	bool is_recalled;        // call_recall found `from`
	bool is_located;         // call_locate found `from`, and `to` if the call has one
	bool is_temporary;       // the call unlinks a true temporary
	size_t receipt_count;
	struct receipt receipts[2]; // what has been recorded since keep_begin
	// The store that last served a directory, which is known by its place's `resolved_at`.
	int64_t near_directory;
	char near_store[PATH_MAX];
	struct place from;
	struct place to;
	struct copy_space copy;
	struct journal_space journal;
};

struct keep *keep_new(struct author *author);
void keep_free(struct keep *keep);

// Call before a directory is moved, or its inode may pass to another: known real paths go stale.
void keep_forget_paths(const struct keep *keep);

// Drops the receipts, after a call that succeeded.
void keep_begin(struct keep *keep);
// Cancels the receipts' entries and removes their blobs, after a call that failed. Keeps errno.
void keep_cancel(struct keep *keep);
void keep_cancel_last(struct keep *keep);

static inline const struct receipt *keep_last_receipt(const struct keep *keep)
{
	return &keep->receipts[keep->receipt_count - 1];
}

static inline struct receipt *keep_next_receipt(struct keep *keep)
{
	return &keep->receipts[keep->receipt_count];
}

// Opens the store that holds a receipt's blob.
int keep_open_store(const struct keep *keep, const struct receipt *receipt);

// Devices and sockets are neither kept nor recorded.
static inline bool keep_takes_type(mode_t mode)
{
	return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode) || S_ISFIFO(mode);
}

// An entry that describes what lies at the place now.
struct record keep_describe(const struct keep *keep, enum record_kind kind,
			    const struct place *place);
// The CREATE entry of something of this type.
struct record keep_describe_new(const struct keep *keep, const struct place *place, mode_t type);
// Writes an entry with the next receipt, whose store has been chosen.
int keep_write_entry(struct keep *keep, const struct record *record);
// Records an entry that has no blob.
int keep_record(struct keep *keep, const struct record *record);

// Each takes an entry from keep_describe. EXDEV: no store is within reach of a link or a rename.
int keep_by_linking(struct keep *keep, const struct place *place, const struct record *record);
int keep_by_moving(struct keep *keep, const struct place *place, const struct record *record);
// Links the file into the store, and renames an empty one with the same metadata over it.
int keep_by_replacing(struct keep *keep, const struct place *place, const struct record *record);
int keep_by_copying(struct keep *keep, const struct place *place, const struct record *record,
		    uint64_t limit);
// Takes a copy that waits in a store's "held" directory, at `place` or as a delta beside it.
int keep_by_adopting(struct keep *keep, const struct place *place, const struct record *record,
		     struct blob_name held);
// Makes the blob a link to an earlier entry's. ENOENT: that blob is gone.
int keep_by_sharing(struct keep *keep, const struct place *place, const struct record *record,
		    uint64_t op, uint64_t entry);

#endif
