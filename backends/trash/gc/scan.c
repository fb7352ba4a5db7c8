// SPDX-License-Identifier: MIT
// Reads the trash into the items and parts of a plan.
#include "backends/trash/gc/plan.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/journal/class.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/map.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// What most file systems spend on a directory or a small file.
#define BLOCK 4096
#define MOST_SPLIT_ENTRIES 100000
#define GROWING_PAUSE (10 * NS_PER_SECOND)
#define NS_PER_MINUTE (60 * NS_PER_SECOND)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)

struct scan {
	struct gc_plan *plan;
	const char *root;
	const struct gc_limits *limits;
	struct map counted; // the files that blobs share
	bool has_large;     // the operation in hand
};

bool gc_hours_passed(int64_t then, int64_t now, uint64_t hours)
{
	return hours == 0 || (now > then && (uint64_t)((now - then) / NS_PER_HOUR) >= hours);
}

static enum gc_tier tier_of(const struct entry *entry)
{
	if (entry->flags & ENTRY_HOUSEKEEPING)
		return TIER_HOUSEKEEPING;
	return entry->flags & ENTRY_SCRATCH ? TIER_SCRATCH : TIER_WORK;
}

static bool takes_blob(const struct kept *kept)
{
	return (kept->kind == RECORD_REMOVE || kept->kind == RECORD_OVERWRITE) &&
	       !(kept->entry.flags & ENTRY_UNKEPT);
}

static bool is_large(const struct entry *entry)
{
	return entry->size >= DELTA_MIN_SIZE;
}

bool gc_part_covers(const struct gc_plan *plan, const struct gc_part *part, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	if (part->entry)
		return entry->id == part->entry;
	if (!takes_blob(kept) || !kept_may_have_blob(kept) ||
	    strcmp(entry->store, plan->stores[part->store].path) != 0)
		return false;
	if (plan->items[part->item].unsplit)
		return tier_of(entry) <= part->tier;
	return !is_large(entry) && tier_of(entry) == part->tier;
}

static void measure_store(struct gc_store *store, const char *root, const struct entry *entry)
{
	int fd = blob_open_store(root, entry);
	struct statx status;

	store->away = fd < 0 && errno == BLOB_UNMOUNTED;
	if (fd >= 0 && sys_stat(fd, "", &status) == 0 && fstatvfs(fd, &store->volume) == 0)
		store->device = sys_device(&status);
	sys_close(fd);
}

static ssize_t store_of(const struct scan *scan, const struct entry *entry)
{
	struct gc_plan *plan = scan->plan;
	struct gc_store *store;

	for (size_t i = 0; i < plan->store_count; i++)
		if (strcmp(plan->stores[i].path, entry->store) == 0)
			return (ssize_t)i;
	store = ARRAY_PUSH(plan->stores, plan->store_count);
	if (!store || !(store->path = strdup(entry->store)))
		return -1;
	measure_store(store, scan->root, entry);
	return (ssize_t)plan->store_count - 1;
}

// Finds or adds the last item's part for an entry. `id` is 0 for the small blobs of its class.
static struct gc_part *part_for(const struct scan *scan, const struct entry *entry, uint64_t id)
{
	struct gc_plan *plan = scan->plan;
	struct gc_item *item = &plan->items[plan->count - 1];
	ssize_t store = store_of(scan, entry);
	struct gc_part *part;

	if (store < 0)
		return NULL;
	for (size_t i = item->first_part; i < plan->part_count && !id && !plan->parts[i].entry; i++)
		if (plan->parts[i].store == (size_t)store && plan->parts[i].tier == tier_of(entry))
			return &plan->parts[i];
	part = ARRAY_PUSH(plan->parts, plan->part_count);
	if (!part)
		return NULL;
	*part = (struct gc_part){ .item = plan->count - 1,
				  .store = (size_t)store,
				  .entry = id,
				  .time = id ? entry->time : item->time,
				  .tier = tier_of(entry),
				  .young = item->young && tier_of(entry) == TIER_WORK };
	item->part_count++;
	item->away |= plan->stores[store].away;
	return part;
}

static int add_small(const struct scan *scan, const struct entry *entry)
{
	struct gc_part *part = part_for(scan, entry, 0);

	if (!part)
		return -1;
	part->bytes += entry->disk;
	return 0;
}

// A file that several blobs share is charged to the newest. Returns a number for the file.
static uint64_t charge(struct scan *scan, struct gc_part *part, int fd)
{
	struct statx status;
	uint64_t key;

	if (fd < 0 || sys_stat(fd, "", &status) < 0)
		return 0;
	key = hash_number(hash_number(HASH_START, sys_device(&status)), status.stx_ino);
	if (!map_get(&scan->counted, key))
		part->bytes += status.stx_blocks * 512;
	if (status.stx_nlink > 1)
		map_set(&scan->counted, key, 1);
	return key;
}

static void measure_version(struct scan *scan, struct gc_part *part, const struct kept *kept,
			    const struct delta *delta)
{
	const struct entry *entry = &kept->entry;

	part->bytes = 0;
	part->family = charge(scan, part, delta->base);
	if (delta->form == FORM_DELTA) {
		uint64_t base = part->bytes;

		charge(scan, part, delta->carrier);
		charge(scan, part, delta->blocks);
		part->changes = part->bytes - base;
		part->is_delta = true;
	}
	part->size = delta->status.stx_size;
	// An undo needs the file itself if it has another owner or other names.
	part->plain = delta->form == FORM_PLAIN && delta->status.stx_nlink == 1 &&
		      delta->status.stx_uid == geteuid() && !(entry->flags & ENTRY_TWIN) &&
		      !kept->head && kept_is_content(kept);
	part->is_copy = blob_is_copy(kept);
	part->shareable = part->plain || delta->form != FORM_PLAIN;
}

// An undo needs all of a repository, routine or not.
static bool is_temporary(const struct kept *kept)
{
	return class_of(kept) == CLASS_ROUTINE && !strstr(kept->entry.path, ".git/");
}

static int add_large(struct scan *scan, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	struct gc_part *part;
	struct delta delta;
	bool open = S_ISREG(entry->mode) && blob_open(&delta, scan->root, kept) == 0;

	// A version that was copied out of the trash is still in it.
	if (!open && !kept_may_have_blob(kept))
		return 0;
	part = part_for(scan, entry, entry->id);
	if (part) {
		part->bytes = entry->disk;
		part->is_tree = entry->flags & ENTRY_TREE && !kept->head;
		part->removed = kept->kind == RECORD_REMOVE && !(entry->flags & ENTRY_REPLACED);
		if (!kept_may_have_blob(kept) || is_temporary(kept))
			part->tier = MIN(part->tier, TIER_REPEATED);
		else if (open)
			part->path = hash_of_string(entry->path);
		if (open)
			measure_version(scan, part, kept, &delta);
	}
	if (open)
		delta_close(&delta);
	return part ? 0 : -1;
}

static bool is_large_part(const struct kept *kept)
{
	return takes_blob(kept) && is_large(&kept->entry) &&
	       (kept_may_have_blob(kept) || kept->state == KEPT_UNDONE ||
		kept->state == KEPT_UNCHANGED);
}

static int add_if_small(const struct kept *kept, void *context)
{
	struct scan *scan = context;

	if (kept->entry.flags & ENTRY_RECOVERED && kept_is_content(kept))
		scan->plan->recovered += kept->entry.files;
	scan->has_large |= is_large_part(kept);
	if (takes_blob(kept) && kept_may_have_blob(kept) && !is_large(&kept->entry))
		return add_small(scan, &kept->entry);
	return 0;
}

static int add_if_large(const struct kept *kept, void *scan)
{
	return is_large_part(kept) ? add_large(scan, kept) : 0;
}

// The small parts go first, so that part_for finds them quickly.
static int add_parts(struct scan *scan, struct gc_item *item, const struct operation *operation)
{
	const struct summary *summary = &operation->summary;

	item->unsplit = summary->elsewhere == 0 && summary->entries > MOST_SPLIT_ENTRIES;
	if (item->unsplit)
		return add_small(scan, &(struct entry){ .flags = summary->held ? 0 : ENTRY_SCRATCH,
							.disk = summary->disk,
							.store = "" });
	if (summary->disk == 0 && summary->elsewhere == 0 && !operation->entries)
		return 0;
	scan->has_large = false;
	if (operation_each_entry(scan->root, operation, add_if_small, scan) < 0)
		return -1;
	return scan->has_large ? operation_each_entry(scan->root, operation, add_if_large, scan)
			       : 0;
}

// A mark is an operation of a step that has no entries at all.
static bool is_mark(const struct operation *operation)
{
	return operation->header.step && operation->strings && operation->count == 0;
}

static enum gc_reason reason_by_age(const struct scan *scan, const struct gc_item *item,
				    const struct operation *operation)
{
	const struct summary *summary = &operation->summary;
	int64_t now = scan->plan->now;

	// One that has changed nothing may have been begun just now.
	if (summary->entries == 0 && summary->held == 0 && summary->disk == 0 &&
	    !is_mark(operation))
		return now - item->time > NS_PER_MINUTE ? GC_SPENT : GC_KEEP;
	if ((item->scratch || !item->young) &&
	    gc_hours_passed(item->time, now, scan->limits->retention_days * 24))
		return GC_EXPIRED;
	return GC_KEEP;
}

static int add_item(struct operation *operation, void *context)
{
	struct scan *scan = context;
	const struct summary *summary = &operation->summary;
	struct gc_plan *plan = scan->plan;
	struct gc_item *item = ARRAY_PUSH(plan->items, plan->count);

	if (!item)
		return -1;
	*item = (struct gc_item){
		.id = operation->id,
		.run = operation->header.run,
		.step = operation->header.step ? operation->header.step : operation->id,
		.time = MAX(summary->last_time, ID_TO_TIME(summary->undone_by)),
		.first_part = plan->part_count,
		.scratch = summary->held == 0 && summary->precious == 0 && !is_mark(operation),
		.untidy = operation->untidy,
	};
	item->young = !gc_hours_passed(item->time, plan->now, scan->limits->grace_hours);
	item->growing = item->young && !item->scratch && plan->now - item->time < GROWING_PAUSE &&
			operation_process_lives(operation);
	item->reason = reason_by_age(scan, item, operation);
	item->whole = item->reason != GC_KEEP;
	if (add_parts(scan, item, operation) < 0)
		return -1;
	item->length = operation->length;
	item->cost = roundup(item->length, BLOCK) + (summary->disk > 0 ? BLOCK : 0);
	for (size_t i = item->first_part; i < plan->part_count; i++) {
		item->cost += plan->parts[i].bytes;
		plan->parts[i].reason = item->reason;
	}
	item->due = item->whole ? item->cost : 0;
	return 0;
}

int gc_plan_scan(struct gc_plan *plan, const char *root, const struct gc_limits *limits)
{
	struct scan scan = { .plan = plan, .root = root, .limits = limits };
	int result;

	*plan = (struct gc_plan){ .now = sys_now() };
	result = catalog_each(root, 0, UINT64_MAX, add_item, &scan);
	map_clear(&scan.counted);
	return result;
}

void gc_plan_free(struct gc_plan *plan)
{
	for (size_t i = 0; i < plan->store_count; i++)
		free(plan->stores[i].path);
	free(plan->stores);
	free(plan->parts);
	free(plan->items);
}
