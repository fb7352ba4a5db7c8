// SPDX-License-Identifier: MIT
// Puts things in the trash. Each function writes the entry first and makes the blob second, and
// none but keep_by_moving touches the original: a kill at any instant loses nothing.
//
// Like all of this folder, it is fit for a signal handler or a vfork child: no heap, no stdio, no
// locks, little stack, and no descriptor left open.
#ifndef BELAY_KEEP_H
#define BELAY_KEEP_H

#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"
#include "common/copy.h"

struct receipt {
	uint64_t op;
	struct record record;
	struct store store;
};

// The working space for one call. It is large, but only the pages in use cost anything.
struct keep {
	struct author *author;
	size_t receipt_count;
	struct receipt receipts[2]; // what has been recorded since keep_begin
	struct place from;
	struct place to;
	struct copy_space copy;
	struct journal_space journal;
};

struct keep *keep_new(struct author *author);
void keep_free(struct keep *keep);

// Forgets the receipts: what they stand for has happened.
void keep_begin(struct keep *keep);
// Takes back what the receipts stand for, because it did not happen. Keeps errno.
void keep_cancel(struct keep *keep);

// Devices, sockets and pipes hold nothing to keep.
static inline bool keep_takes_type(mode_t mode)
{
	return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode);
}

// An entry that describes what lies at the place now.
struct record keep_describe(const struct keep *keep, enum record_kind kind,
			    const struct place *place);
// Records an entry that has no blob.
int keep_record(struct keep *keep, const struct record *record);

// Each takes an entry from keep_describe. EXDEV: no store is within reach of a link or a rename.
int keep_by_linking(struct keep *keep, const struct place *place, const struct record *record);
int keep_by_moving(struct keep *keep, const struct place *place, const struct record *record);
int keep_by_copying(struct keep *keep, const struct place *place, const struct record *record,
		    uint64_t limit);
// Makes the blob a link to an earlier entry's. ENOENT: that blob is gone.
int keep_by_sharing(struct keep *keep, const struct place *place, const struct record *record,
		    uint64_t op, uint64_t entry);

#endif
