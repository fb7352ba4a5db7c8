// SPDX-License-Identifier: MIT
// Garbage collection: evicts what the plan names, and removes what a crash left behind. It is safe
// beside running commands, an undo and another gc, and never creates a store.
#ifndef BELAY_GC_GC_H
#define BELAY_GC_GC_H

#include "backends/trash/gc/plan.h"

struct gc {
	const char *root;
	struct gc_limits limits;
	bool dry_run;
	// May be NULL. Called for each operation that was due, with 0 or an errno.
	void (*notify)(const struct operation *operation, const struct gc_item *item, int cause,
		       void *context);
	void *context;

	struct gc_demand demand; // zeroed if there is none
	// The start of the last gc since the machine booted, or 0. What it saw is not searched
	// again for damage and for duplicates.
	int64_t examined;

	// The outcome.
	struct usage usage; // afterwards
	int64_t newest;     // the time of the latest entry in the store
	int64_t effort;     // the processor time that it took, evictions apart
};

// Fails only if the store cannot be read.
int gc_run(struct gc *gc);

#endif
