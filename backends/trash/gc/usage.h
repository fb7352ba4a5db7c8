// SPDX-License-Identifier: MIT
// How much the trash holds over all volumes, and why that is more than its cap.
#ifndef BELAY_GC_USAGE_H
#define BELAY_GC_USAGE_H

#include "backends/trash/gc/plan.h"

// All in bytes, but for `operations`.
struct usage {
	uint64_t total; // blobs, journals and folders; an undone operation counts for nothing
	uint64_t cap;
	uint64_t operations;
	uint64_t scratch;
	uint64_t young; // more than scratch, and within the grace period
	uint64_t away;  // due to go, from a volume that is not mounted
	uint64_t due;   // to go at the next collection
};

enum usage_state {
	USAGE_WITHIN,
	USAGE_YOUNG,
	USAGE_AWAY,
	USAGE_UNCOLLECTED,
};

// Reads every operation. A store that does not exist is empty.
int usage_measure(const char *root, const struct limits *limits, struct usage *usage);
struct usage usage_of_plan(const struct retention_plan *plan, const struct limits *limits);

// Of the reasons for being over the cap, gives the one that will last longest.
enum usage_state usage_state(const struct usage *usage);
// "within", "grace", "not_mounted" or "not_collected"
const char *usage_state_name(enum usage_state state);

#endif
