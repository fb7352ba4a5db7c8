// SPDX-License-Identifier: MIT
// Takes things out of the trash for good. The caller holds catalog_lock.
#ifndef BELAY_GC_EVICT_H
#define BELAY_GC_EVICT_H

#include "backends/trash/journal/operation.h"

// Removes an operation's blobs and its journal at the user's wish, provided that the journal is
// still `length` bytes long: else EAGAIN, for its process has just added to it. BLOB_UNMOUNTED: a
// volume that holds some of it is away, and nothing was done. It is logged if it held more than
// scratch.
int evict_operation(const char *root, uint64_t id, uint64_t length);

struct eviction {
	const char *root;
	const struct operation *operation; // loaded whole
	const char *reason;                // for the log, or NULL
	bool keep_orphans;                 // leave the blobs that no entry names, for gc_recover
	bool forget_absent;                // leave behind what is on a volume that is away
	int lock; // -1, or catalog_lock: closed and set to -1 before the slow part, if possible
};

// As evict_operation.
int evict_loaded(struct eviction *eviction);

// Removes the chosen blobs, of `bytes` in all, and notes in the journal that gc took them.
typedef bool evict_filter(const struct kept *kept, const void *context);
int evict_blobs(struct eviction *eviction, uint64_t bytes, evict_filter *chosen,
		const void *context);

// Removes the blobs of one entry of a folded operation and of all that it held.
int evict_entry(const char *root, const struct operation *operation, const struct kept *kept);

// A journal has this after its name once its eviction has begun.
#define EVICTING ".evicting"
// Completes an eviction that was cut short, and needs no lock. What it cannot do waits for the next
// time.
void evict_resume(const char *root, uint64_t id);
// Does so for all of them, and removes the blobs that have no journal.
int evict_leftovers(const char *root);

#endif
