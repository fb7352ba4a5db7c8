// SPDX-License-Identifier: MIT
// Decides what must leave the trash, and changes nothing. docs/retention.md gives the rules.
#ifndef BELAY_GC_PLAN_H
#define BELAY_GC_PLAN_H

#include "backends/trash/journal/operation.h"

// As in belay.ini.
struct limits {
	uint64_t retention_days;
	uint64_t grace_hours;
	uint64_t max_size;
	uint64_t min_free;
};

enum fate {
	FATE_STAYS,
	FATE_SPENT, // only its journal is left
	FATE_EXPIRED,
	FATE_OVER_CAP,
	FATE_LOW_ROOM,
};

// An operation, as retention sees it.
struct holding {
	uint64_t id;
	uint64_t length; // of its journal
	int64_t time;    // of its last entry
	uint64_t cost;   // in bytes: blobs, journal and folders
	bool scratch;
	bool young;   // within the grace period, and more than scratch
	bool growing; // young, and its process is still at it
	bool away;    // some of it is on a volume that is not mounted
	bool untidy;
	enum fate fate;
	size_t first_share, share_count;
};

struct retention_plan {
	int64_t now;
	struct holding *holdings; // in the order of eviction
	size_t count;
	struct plan_share *shares;
	size_t share_count;
	struct plan_store *stores;
	size_t store_count;
};

// Reads every operation. Free the plan even if this fails.
int retention_plan_make(struct retention_plan *plan, const char *root, const struct limits *limits);
void retention_plan_free(struct retention_plan *plan);

// Whether that many hours lie between the two times.
bool retention_plan_hours_passed(int64_t then, int64_t now, uint64_t hours);
// The key of belay.ini that decreed it, or "spent".
const char *retention_plan_fate_name(enum fate fate);

#endif
