// SPDX-License-Identifier: MIT
// A pass of collection: evicts what the plan names, and tidies the store. It is safe beside
// running commands, an undo and another pass, and never makes a store that is not there.
#ifndef BELAY_GC_GC_H
#define BELAY_GC_GC_H

#include "backends/trash/gc/usage.h"

struct retention {
	const char *root;
	struct limits limits;
	bool dry_run;
	// May be NULL. Hears of each operation that was due: `cause` is 0 if it went, else an
	// errno.
	void (*tell)(const struct operation *operation, const struct holding *holding, int cause,
		     void *context);
	void *context;

	// The outcome.
	struct usage usage; // afterwards
	int64_t newest;     // the time of the latest entry in the store
	int64_t effort;     // the processor time that it took, evictions apart
};

// Fails only if the store cannot be read.
int retention_collect(struct retention *retention);

#endif
