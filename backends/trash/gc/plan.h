// SPDX-License-Identifier: MIT
// Decides what must leave the trash, and changes nothing. belay-trash(1) gives the rules.
//
// An item is an operation. Its blobs are grouped into parts, which are evicted separately while the
// journal stays to name them: one for each large blob, and one for the small ones of each class.
#ifndef BELAY_GC_PLAN_H
#define BELAY_GC_PLAN_H

#include "backends/trash/journal/operation.h"
#include "backends/trash/keep/room.h"

#include <sys/statvfs.h>

// As in belay.ini.
struct gc_limits {
	uint64_t retention_days;
	uint64_t grace_hours;
	uint64_t max_size;
	uint64_t min_free;
};

// Room that is wanted on one volume now, besides min_free.
struct gc_demand {
	uint64_t device;
	uint64_t bytes;
	enum gc_pressure pressure;
};

enum gc_reason {
	GC_KEEP,
	GC_SPENT, // it changed nothing
	GC_EXPIRED,
	GC_OVER_CAP,
	GC_LOW_ROOM,
};

// In the order of eviction.
enum gc_tier {
	TIER_HOUSEKEEPING,
	TIER_SCRATCH,
	TIER_REPEATED, // its step holds an earlier version; or it is undone, or a temporary
	TIER_MIDDLE,   // its run holds an earlier version, and the trash a later one
	TIER_WORK,
};

struct gc_item {
	uint64_t id, run, step;
	uint64_t length; // of its journal
	int64_t time;    // of its last entry
	uint64_t cost;   // in bytes: blobs, journal and directories
	uint64_t due;    // of that, what is to go
	size_t first_part, part_count;
	enum gc_reason reason; // for what is to go
	bool whole;            // the journal goes too
	bool scratch;          // it neither holds nor records any work
	bool young;            // within the grace period
	bool growing;          // young, and its process is still at it
	bool away;             // some of it is on a volume that is not mounted
	bool untidy;
	bool unsplit; // too long to read at each gc, so its blobs are one part
};

struct gc_part {
	size_t item, store;
	uint64_t entry; // of a large blob, or 0
	uint64_t bytes; // what its eviction frees
	int64_t time;
	enum gc_tier tier;
	enum gc_reason reason;
	bool young;
	// Blobs that share their bytes go together, and `weight` is what they free together.
	uint64_t family, weight;
	bool is_tree;
	uint64_t trim; // of a tree that stays: the bytes to take out of it
	// Of a large file.
	uint64_t path, size; // the first is a hash
	bool removed;        // rather than overwritten or replaced
	bool superseded;     // the trash holds a version from a later run
	bool interim;        // its own run wrote it, and holds the version before
	bool is_delta;
	bool sheddable;   // an interim delta, which may go without its family
	uint64_t changes; // of `bytes`, those that are not its base's
	bool plain;       // a whole file that may become a delta
	bool is_copy;     // and so has a checksum already
	bool shareable;   // a delta may rest on it
};

struct gc_store {
	char *path; // "" for the home store
	bool away;
	uint64_t device;
	struct statvfs volume; // zeroed if unknown
};

struct gc_plan {
	int64_t now;
	struct gc_item *items; // newest first
	size_t count;
	struct gc_part *parts; // in the order of their items
	size_t part_count;
	struct gc_store *stores;
	size_t store_count;
	uint64_t recovered; // files
};

// Reads every operation, and marks those that have expired. Free the plan even if this fails.
int gc_plan_scan(struct gc_plan *plan, const char *root, const struct gc_limits *limits);
// Marks what must go for the cap and for room. `demand` may be NULL.
int gc_plan_decide(struct gc_plan *plan, const struct gc_limits *limits,
		   const struct gc_demand *demand);
void gc_plan_free(struct gc_plan *plan);

// Whether the entry's blob belongs to the part.
bool gc_part_covers(const struct gc_plan *plan, const struct gc_part *part,
		    const struct kept *kept);
// The room to keep free on a volume. The default min_free is scaled down for a small one.
uint64_t gc_min_free(const struct gc_limits *limits, const struct statvfs *volume);
// Whether that many hours lie between the two times.
bool gc_hours_passed(int64_t then, int64_t now, uint64_t hours);
// The key of belay.ini that calls for the eviction, or "spent".
const char *gc_reason_name(enum gc_reason reason);

// What the trash holds over all volumes, in bytes but for the two counts.
struct usage {
	uint64_t total; // blobs, journals and directories
	uint64_t cap;
	uint64_t operations;
	uint64_t scratch;
	uint64_t young;     // work within the grace period
	uint64_t recovered; // files whose entries were lost
	uint64_t away;      // due to go, from a volume that is not mounted
	uint64_t due;       // to go at the next gc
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
