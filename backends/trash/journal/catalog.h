// SPDX-License-Identifier: MIT
// The operations in a store, newest first. A listing that stops early reads only what it shows.
#ifndef BELAY_JOURNAL_CATALOG_H
#define BELAY_JOURNAL_CATALOG_H

#include "backends/trash/journal/index.h"
#include "backends/trash/journal/operation.h"

// Gets each operation as from operation_peek, and returns 0 for the next, or ends the walk with
// any other value. The operation is freed when it returns.
typedef int catalog_visit(struct operation *operation, void *context);

// Visits the operations whose ids lie between `oldest` and `newest`. Returns 0, what ended the
// walk, or -1. A store that does not exist is empty; one that is too new is STORE_TOO_NEW.
int catalog_each(const char *root, uint64_t oldest, uint64_t newest, catalog_visit *visit,
		 void *context);

// Likewise for those that meet the query, and without opening most of the others.
int catalog_search(const char *root, const struct query *query, catalog_visit *visit,
		   void *context);

// Only the ids of those, and of some others.
int catalog_search_ids(const char *root, const struct query *query,
		       int (*visit)(uint64_t id, void *context), void *context);

// Likewise for the ids alone, of the journals whose names end in `suffix`.
int catalog_each_id(const char *root, const char *suffix, int (*visit)(uint64_t id, void *context),
		    void *context);

// And for the operations that have a directory of blobs in the home store, which is open as `home`.
int catalog_each_blobs(const char *root, int (*visit)(int home, uint64_t id, void *context),
		       void *context);

// Undo, restore and eviction hold this lock; guarded programs never wait for it. Returns a
// descriptor to close. `how` is 0 or LOCK_NB.
// On a full volume it gives up the reserve, since the holder will write a journal.
int catalog_lock(const char *root, int how);
// The same, but a store that is not there is ENOENT, and is not made.
int catalog_lock_existing(const char *root, int how);

#endif
