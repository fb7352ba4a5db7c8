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

// What most file systems spend on a directory or a small file.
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

struct planner {
	struct gc_plan *plan;
	const char *root;
	const struct gc_limits *limits;
};

bool gc_hours_passed(int64_t then, int64_t now, uint64_t hours)
{
	return hours == 0 || (now > then && (uint64_t)((now - then) / NS_PER_HOUR) >= hours);
}

const char *gc_reason_name(enum gc_reason reason)
{
	static const char *const names[] = {
		[GC_KEEP] = "",
		[GC_SPENT] = "spent",
		[GC_EXPIRED] = "retention_days",
		[GC_OVER_CAP] = "max_size",
		[GC_LOW_ROOM] = "min_free",
	};

	return names[reason];
}

static void measure_store(struct plan_store *store, const char *root, const struct entry *entry)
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

static ssize_t store_of(const struct planner *planner, const struct entry *entry)
{
	struct gc_plan *plan = planner->plan;
	struct plan_store *store;

	for (size_t i = 0; i < plan->store_count; i++)
		if (strcmp(plan->stores[i].path, entry->store) == 0)
			return (ssize_t)i;
	store = ARRAY_PUSH(plan->stores, plan->store_count);
	if (!store || !(store->path = strdup(entry->store)))
		return -1;
	measure_store(store, planner->root, entry);
	return (ssize_t)plan->store_count - 1;
}

static int add_share(const struct planner *planner, struct gc_item *item, const struct entry *entry)
{
	struct gc_plan *plan = planner->plan;
	ssize_t store = store_of(planner, entry);
	struct plan_share *share;

	if (store < 0)
		return -1;
	item->away |= plan->stores[store].away;
	for (size_t i = item->first_share; i < plan->share_count; i++) {
		if (plan->shares[i].store == (size_t)store) {
			plan->shares[i].bytes += entry->disk;
			return 0;
		}
	}
	share = ARRAY_PUSH(plan->shares, plan->share_count);
	if (!share)
		return -1;
	*share = (struct plan_share){ (size_t)store, entry->disk };
	item->share_count++;
	return 0;
}

static int add_shares(const struct planner *planner, struct gc_item *item,
		      struct operation *operation)
{
	int result;

	item->first_share = planner->plan->share_count;
	if (operation->summary.elsewhere == 0)
		return add_share(planner, item, &(struct entry){ .store = "", .disk = item->cost });
	result = operation_complete(planner->root, operation);
	for (size_t i = 0; i < operation->count && result == 0; i++)
		if (kept_may_have_blob(&operation->entries[i]))
			result = add_share(planner, item, &operation->entries[i].entry);
	return result;
}

// The record of an undone operation is worth a grace period: it answers "did the undo work?".
static void expire_spent(const struct planner *planner, struct gc_item *item,
			 const struct summary *summary)
{
	int64_t undone = ID_TO_TIME(summary->undone_by), now = planner->plan->now;

	// One with no entries may have been begun just now.
	if (summary->entries == 0 ? now - item->time > NS_PER_MINUTE
				  : gc_hours_passed(undone > item->time ? undone : item->time, now,
						    planner->limits->grace_hours))
		item->reason = GC_SPENT;
}

static int add_item(struct operation *operation, void *context)
{
	const struct planner *planner = context;
	const struct summary *summary = &operation->summary;
	struct gc_plan *plan = planner->plan;
	struct gc_item *item = ARRAY_PUSH(plan->items, plan->count);

	if (!item)
		return -1;
	*item = (struct gc_item){ .id = operation->id,
				  .length = operation->length,
				  .time = summary->last_time,
				  .untidy = operation->untidy };
	if (summary->held == 0 && summary->pending == 0 && summary->disk == 0) {
		expire_spent(planner, item, summary);
		return 0;
	}
	item->cost = summary->disk + (operation->length + BLOCK - 1) / BLOCK * BLOCK +
		     (summary->disk > 0 ? BLOCK : 0);
	// An undo that only brought things back holds nothing, yet is what a second undo needs.
	item->scratch = summary->held == 0 && (summary->disk > 0 || summary->precious == 0);
	item->young = !item->scratch &&
		      !gc_hours_passed(item->time, plan->now, planner->limits->grace_hours);
	item->growing = item->young && plan->now - item->time < GROWING_PAUSE &&
			operation_process_lives(operation);
	if (!item->young &&
	    gc_hours_passed(item->time, plan->now, planner->limits->retention_days * 24))
		item->reason = GC_EXPIRED;
	return add_shares(planner, item, operation);
}

static int in_order_of_eviction(const void *a, const void *b)
{
	const struct gc_item *left = a, *right = b;

	if (left->scratch != right->scratch)
		return left->scratch ? -1 : 1;
	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return (left->id > right->id) - (left->id < right->id);
}

static bool is_evictable(const struct gc_item *item)
{
	return item->reason == GC_KEEP && !item->young && item->cost > 0;
}

static void enforce_cap(struct gc_plan *plan, uint64_t cap)
{
	uint64_t total = 0, young = 0, growing = 0, accident;

	for (size_t i = 0; i < plan->count; i++) {
		struct gc_item *item = &plan->items[i];

		// It would have to go in the end, after all that is older had gone in vain.
		if (is_evictable(item) && item->cost > cap)
			item->reason = GC_OVER_CAP;
		total += item->reason == GC_KEEP ? item->cost : 0;
		young += item->young ? item->cost : 0;
		growing += item->growing ? item->cost : 0;
	}
	// No eviction can make up for an accident larger than the cap, and it is likely to be
	// undone. What is still growing may turn out to be one.
	accident = young > cap ? young : growing;
	for (size_t i = 0; i < plan->count; i++) {
		struct gc_item *item = &plan->items[i];
		uint64_t excused = item->scratch ? 0 : accident;

		if (is_evictable(item) && total - excused > cap) {
			item->reason = GC_OVER_CAP;
			total -= item->cost;
		}
	}
}

static uint64_t bytes_on(const struct gc_plan *plan, const struct gc_item *item, uint64_t device)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < item->share_count && !item->away; i++) {
		const struct plan_share *share = &plan->shares[item->first_share + i];

		bytes += plan->stores[share->store].device == device ? share->bytes : 0;
	}
	return bytes;
}

static void make_room(struct gc_plan *plan, const struct plan_store *store, uint64_t wanted)
{
	uint64_t room = store->room;

	for (size_t i = 0; i < plan->count && room < wanted; i++)
		if (plan->items[i].reason != GC_KEEP)
			room += bytes_on(plan, &plan->items[i], store->device);
	for (size_t i = 0; i < plan->count && room < wanted; i++) {
		struct gc_item *item = &plan->items[i];
		uint64_t bytes = is_evictable(item) ? bytes_on(plan, item, store->device) : 0;

		if (bytes > 0)
			item->reason = GC_LOW_ROOM;
		room += bytes;
	}
}

int gc_plan_make(struct gc_plan *plan, const char *root, const struct gc_limits *limits)
{
	*plan = (struct gc_plan){ .now = sys_now() };
	if (catalog_each(root, 0, UINT64_MAX, add_item, &(struct planner){ plan, root, limits }) <
	    0)
		return -1;
	if (plan->count > 0)
		qsort(plan->items, plan->count, sizeof(*plan->items), in_order_of_eviction);
	enforce_cap(plan, limits->max_size);
	for (size_t i = 0; i < plan->store_count; i++)
		make_room(plan, &plan->stores[i], limits->min_free);
	return 0;
}

void gc_plan_free(struct gc_plan *plan)
{
	for (size_t i = 0; i < plan->store_count; i++)
		free(plan->stores[i].path);
	free(plan->stores);
	free(plan->shares);
	free(plan->items);
}

struct usage usage_of_plan(const struct gc_plan *plan, const struct gc_limits *limits)
{
	struct usage usage = { .cap = limits->max_size };

	for (size_t i = 0; i < plan->count; i++) {
		const struct gc_item *item = &plan->items[i];

		usage.total += item->cost;
		usage.operations += item->cost > 0;
		usage.scratch += item->scratch ? item->cost : 0;
		usage.young += item->young ? item->cost : 0;
		if (item->reason != GC_KEEP)
			*(item->away ? &usage.away : &usage.due) += item->cost;
	}
	return usage;
}

int usage_measure(const char *root, const struct gc_limits *limits, struct usage *usage)
{
	struct gc_plan plan;
	int result = gc_plan_make(&plan, root, limits);

	if (result == 0)
		*usage = usage_of_plan(&plan, limits);
	gc_plan_free(&plan);
	return result;
}

enum usage_state usage_state(const struct usage *usage)
{
	if (usage->total <= usage->cap)
		return USAGE_WITHIN;
	if (usage->young > usage->cap)
		return USAGE_YOUNG;
	if (usage->total - usage->due <= usage->cap)
		return USAGE_UNCOLLECTED;
	return usage->away > 0 ? USAGE_AWAY : USAGE_YOUNG;
}

const char *usage_state_name(enum usage_state state)
{
	static const char *const names[] = {
		[USAGE_WITHIN] = "within",
		[USAGE_YOUNG] = "grace",
		[USAGE_AWAY] = "not_mounted",
		[USAGE_UNCOLLECTED] = "not_collected",
	};

	return names[state];
}
