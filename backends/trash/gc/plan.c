// SPDX-License-Identifier: MIT
// The plan takes no account of what can be evicted just now. So an operation that must wait, for
// its volume or for its process, never costs a later one its place.
#include "backends/trash/gc/plan.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "common/array.h"
#include "common/sys.h"

#include <stdlib.h>
#include <sys/statvfs.h>

// What most file systems spend on a folder or a small file.
#define BLOCK 4096
#define GROWING_PAUSE (10 * NS_PER_SECOND)
#define NS_PER_MINUTE (60 * NS_PER_SECOND)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)

// What one operation has in one store.
struct plan_share {
	size_t store;
	uint64_t bytes;
};

struct plan_store {
	char *path; // "" for the home store
	bool away;
	uint64_t device;
	uint64_t room; // UINT64_MAX if unknown
};

struct survey {
	struct retention_plan *plan;
	const char *root;
	const struct limits *limits;
};

bool retention_plan_hours_passed(int64_t then, int64_t now, uint64_t hours)
{
	return hours == 0 || (now > then && (uint64_t)((now - then) / NS_PER_HOUR) >= hours);
}

const char *retention_plan_fate_name(enum fate fate)
{
	static const char *const names[] = {
		[FATE_STAYS] = "",
		[FATE_SPENT] = "spent",
		[FATE_EXPIRED] = "retention_days",
		[FATE_OVER_CAP] = "max_size",
		[FATE_LOW_ROOM] = "min_free",
	};

	return names[fate];
}

static void look_at(struct plan_store *store, const char *root, const struct entry *entry)
{
	int fd = blob_open_store(root, entry);
	struct statvfs volume;
	struct statx status;

	store->away = fd < 0 && errno == BLOB_UNMOUNTED;
	store->room = UINT64_MAX;
	// A file system that has no size reports no room either.
	if (fd >= 0 && sys_stat(fd, "", &status) == 0 && fstatvfs(fd, &volume) == 0 &&
	    volume.f_blocks > 0) {
		store->device = sys_device(&status);
		store->room = (uint64_t)volume.f_bavail * volume.f_frsize;
	}
	sys_close(fd);
}

static ssize_t store_of(const struct survey *survey, const struct entry *entry)
{
	struct retention_plan *plan = survey->plan;
	struct plan_store *store;

	for (size_t i = 0; i < plan->store_count; i++)
		if (strcmp(plan->stores[i].path, entry->store) == 0)
			return (ssize_t)i;
	store = ARRAY_PUSH(plan->stores, plan->store_count);
	if (!store || !(store->path = strdup(entry->store)))
		return -1;
	look_at(store, survey->root, entry);
	return (ssize_t)plan->store_count - 1;
}

static int add_share(const struct survey *survey, struct holding *holding,
		     const struct entry *entry)
{
	struct retention_plan *plan = survey->plan;
	ssize_t store = store_of(survey, entry);
	struct plan_share *share;

	if (store < 0)
		return -1;
	holding->away |= plan->stores[store].away;
	for (size_t i = holding->first_share; i < plan->share_count; i++) {
		if (plan->shares[i].store == (size_t)store) {
			plan->shares[i].bytes += entry->disk;
			return 0;
		}
	}
	share = ARRAY_PUSH(plan->shares, plan->share_count);
	if (!share)
		return -1;
	*share = (struct plan_share){ (size_t)store, entry->disk };
	holding->share_count++;
	return 0;
}

static int add_shares(const struct survey *survey, struct holding *holding,
		      struct operation *operation)
{
	int result;

	holding->first_share = survey->plan->share_count;
	if (operation->summary.elsewhere == 0)
		return add_share(survey, holding,
				 &(struct entry){ .store = "", .disk = holding->cost });
	result = operation_complete(survey->root, operation);
	for (size_t i = 0; i < operation->count && result == 0; i++)
		if (kept_may_have_blob(&operation->entries[i]))
			result = add_share(survey, holding, &operation->entries[i].entry);
	return result;
}

// The record of an undone operation is worth a grace period: it answers "did the undo work?".
static void judge_spent(const struct survey *survey, struct holding *holding,
			const struct summary *summary)
{
	int64_t undone = ID_TO_TIME(summary->undone_by), now = survey->plan->now;

	// One with no entries may have been begun just now.
	if (summary->entries == 0
		    ? now - holding->time > NS_PER_MINUTE
		    : retention_plan_hours_passed(undone > holding->time ? undone : holding->time,
						  now, survey->limits->grace_hours))
		holding->fate = FATE_SPENT;
}

static int add_holding(struct operation *operation, void *context)
{
	const struct survey *survey = context;
	const struct summary *summary = &operation->summary;
	struct retention_plan *plan = survey->plan;
	struct holding *holding = ARRAY_PUSH(plan->holdings, plan->count);

	if (!holding)
		return -1;
	*holding = (struct holding){ .id = operation->id,
				     .length = operation->length,
				     .time = summary->last_time,
				     .untidy = operation->untidy };
	if (summary->held == 0 && summary->pending == 0 && summary->disk == 0) {
		judge_spent(survey, holding, summary);
		return 0;
	}
	holding->cost = summary->disk + (operation->length + BLOCK - 1) / BLOCK * BLOCK +
			(summary->disk > 0 ? BLOCK : 0);
	// An undo that only brought things back holds nothing, yet is what a second undo needs.
	holding->scratch = summary->held == 0 && (summary->disk > 0 || summary->precious == 0);
	holding->young =
		!holding->scratch &&
		!retention_plan_hours_passed(holding->time, plan->now, survey->limits->grace_hours);
	holding->growing = holding->young && plan->now - holding->time < GROWING_PAUSE &&
			   operation_process_lives(operation);
	if (!holding->young && retention_plan_hours_passed(holding->time, plan->now,
							   survey->limits->retention_days * 24))
		holding->fate = FATE_EXPIRED;
	return add_shares(survey, holding, operation);
}

static int in_order_of_eviction(const void *a, const void *b)
{
	const struct holding *left = a, *right = b;

	if (left->scratch != right->scratch)
		return left->scratch ? -1 : 1;
	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return (left->id > right->id) - (left->id < right->id);
}

static bool may_go(const struct holding *holding)
{
	return holding->fate == FATE_STAYS && !holding->young && holding->cost > 0;
}

static void hold_to_cap(struct retention_plan *plan, uint64_t cap)
{
	uint64_t total = 0, young = 0, growing = 0, accident;

	for (size_t i = 0; i < plan->count; i++) {
		struct holding *holding = &plan->holdings[i];

		// It would have to go in the end, after all that is older had gone in vain.
		if (may_go(holding) && holding->cost > cap)
			holding->fate = FATE_OVER_CAP;
		total += holding->fate == FATE_STAYS ? holding->cost : 0;
		young += holding->young ? holding->cost : 0;
		growing += holding->growing ? holding->cost : 0;
	}
	// No eviction can make up for an accident larger than the cap, and it is likely to be
	// undone. What is still growing may turn out to be one.
	accident = young > cap ? young : growing;
	for (size_t i = 0; i < plan->count; i++) {
		struct holding *holding = &plan->holdings[i];
		uint64_t excused = holding->scratch ? 0 : accident;

		if (may_go(holding) && total - excused > cap) {
			holding->fate = FATE_OVER_CAP;
			total -= holding->cost;
		}
	}
}

static uint64_t bytes_on(const struct retention_plan *plan, const struct holding *holding,
			 uint64_t device)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < holding->share_count && !holding->away; i++) {
		const struct plan_share *share = &plan->shares[holding->first_share + i];

		bytes += plan->stores[share->store].device == device ? share->bytes : 0;
	}
	return bytes;
}

static void make_room(struct retention_plan *plan, const struct plan_store *store, uint64_t wanted)
{
	uint64_t room = store->room;

	for (size_t i = 0; i < plan->count && room < wanted; i++)
		if (plan->holdings[i].fate != FATE_STAYS)
			room += bytes_on(plan, &plan->holdings[i], store->device);
	for (size_t i = 0; i < plan->count && room < wanted; i++) {
		struct holding *holding = &plan->holdings[i];
		uint64_t bytes = may_go(holding) ? bytes_on(plan, holding, store->device) : 0;

		if (bytes > 0)
			holding->fate = FATE_LOW_ROOM;
		room += bytes;
	}
}

int retention_plan_make(struct retention_plan *plan, const char *root, const struct limits *limits)
{
	*plan = (struct retention_plan){ .now = sys_now() };
	if (catalog_each(root, 0, UINT64_MAX, add_holding, &(struct survey){ plan, root, limits }) <
	    0)
		return -1;
	if (plan->count > 0)
		qsort(plan->holdings, plan->count, sizeof(*plan->holdings), in_order_of_eviction);
	hold_to_cap(plan, limits->max_size);
	for (size_t i = 0; i < plan->store_count; i++)
		make_room(plan, &plan->stores[i], limits->min_free);
	return 0;
}

void retention_plan_free(struct retention_plan *plan)
{
	for (size_t i = 0; i < plan->store_count; i++)
		free(plan->stores[i].path);
	free(plan->stores);
	free(plan->shares);
	free(plan->holdings);
}
