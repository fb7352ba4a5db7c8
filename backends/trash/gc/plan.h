// SPDX-License-Identifier: MIT
// Decides what must leave the trash, and changes nothing. belay-trash(1) gives the rules.
#ifndef BELAY_GC_PLAN_H
#define BELAY_GC_PLAN_H

#include "backends/trash/journal/operation.h"

// As in belay.ini.
struct gc_limits {
	uint64_t retention_days;
	uint64_t grace_hours;
	uint64_t max_size;
	uint64_t min_free;
};

enum gc_reason {
	GC_KEEP,
	GC_SPENT, // only its journal is left
	GC_EXPIRED,
	GC_OVER_CAP,
	GC_LOW_ROOM,
};

// An operation, as gc sees it.
struct gc_item {
	uint64_t id;
	uint64_t length; // of its journal
	int64_t time;    // of its last entry
	uint64_t cost;   // in bytes: blobs, journal and directories
	bool scratch;
	bool young;   // within the grace period, and more than scratch
	bool growing; // young, and its process is still at it
	bool away;    // some of it is on a volume that is not mounted
	bool untidy;
	enum gc_reason reason;
	size_t first_share, share_count;
};

struct gc_plan {
	int64_t now;
	struct gc_item *items; // in the order of eviction
	size_t count;
	struct plan_share *shares;
	size_t share_count;
	struct plan_store *stores;
	size_t store_count;
};

// Reads every operation. Free the plan even if this fails.
int gc_plan_make(struct gc_plan *plan, const char *root, const struct gc_limits *limits);
void gc_plan_free(struct gc_plan *plan);

// Whether that many hours lie between the two times.
bool gc_hours_passed(int64_t then, int64_t now, uint64_t hours);
// The key of belay.ini that calls for the eviction, or "spent".
const char *gc_reason_name(enum gc_reason reason);

// What the trash holds over all volumes, in bytes but for `operations`.
struct usage {
	uint64_t total; // blobs, journals and directories; an undone operation counts for nothing
	uint64_t cap;
	uint64_t operations;
	uint64_t scratch;
	uint64_t young; // more than scratch, and within the grace period
	uint64_t away;  // due to go, from a volume that is not mounted
	uint64_t due;   // to go at the next gc
};

enum usage_state {
	USAGE_WITHIN,
	USAGE_YOUNG,
	USAGE_AWAY,
	USAGE_UNCOLLECTED,
};

// Reads every operation. A store that does not exist is empty.
int usage_measure(const char *root, const struct gc_limits *limits, struct usage *usage);
struct usage usage_of_plan(const struct gc_plan *plan, const struct gc_limits *limits);

// Of the reasons for being over the cap, gives the one that will last longest.
enum usage_state usage_state(const struct usage *usage);
// "within", "grace", "not_mounted" or "not_collected"
const char *usage_state_name(enum usage_state state);

#endif
