// SPDX-License-Identifier: MIT
// A cache for each shard of the journal, by which a search passes over operations without opening
// them. It holds only what stays true once an operation is over, whatever is undone or deleted
// later: its run and step, whether it was more than scratch, and hashes of its path. A search finds
// the same with an index that is missing, damaged or out of date, only more slowly.
#ifndef BELAY_JOURNAL_INDEX_H
#define BELAY_JOURNAL_INDEX_H

#include <stdbool.h>
#include <stdint.h>

// Which operations to visit. Zeroed, it asks for all of them, newest first.
struct query {
	uint64_t run;
	const char *path;       // as operation_may_touch
	bool notable;           // as operation_is_notable
	uint64_t before, after; // the cursor: unless 0, only ids below the one and above the other
	bool oldest_first;
	uint64_t step;
};

// Visits a shard's ids, newest first, less some that cannot meet the query, until a result other
// than 0. Returns that, 0 or -1. `home` is the open home store.
int index_search(int home, uint64_t shard, const struct query *query,
		 int (*visit)(uint64_t id, void *context), void *context);

// Brings every shard's index up to date, as far as it can.
void index_refresh(const char *root);
// Removes the index that may know of the operation, whose id is about to be free again.
void index_forget(const char *root, uint64_t op);

#endif
