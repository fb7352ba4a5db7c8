// SPDX-License-Identifier: MIT
#include "backends/trash/gc/gc.h"

#include "backends/trash/desktop/item.h"
#include "backends/trash/gc/compact.h"
#include "backends/trash/gc/evict.h"
#include "backends/trash/gc/log.h"
#include "backends/trash/gc/recover.h"
#include "backends/trash/gc/trim.h"
#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"

#include <poll.h>
#include <sys/file.h>
#include <time.h>

// A blob may appear this long after its entry, since a large copy takes time.
#define KEEPING_TIME (60 * NS_PER_SECOND)
#define LOCK_TIMEOUT_MS 500
// How long after its retention an operation still waits for its volume.
#define UNMOUNTED_DAYS 365

// Whoever held the lock may have undone something large, and so made room.
enum {
	PLAN_IS_STALE = 1
};

static bool is_abandoned(const struct gc *gc, const struct gc_item *item)
{
	return item->away && gc_hours_passed(item->time, sys_now(),
					     (gc->limits.retention_days + UNMOUNTED_DAYS) * 24);
}

struct selection {
	const struct gc_plan *plan;
	const struct gc_item *item;
};

static bool is_due(const struct kept *kept, const void *context)
{
	const struct selection *selection = context;
	const struct gc_part *parts = &selection->plan->parts[selection->item->first_part];

	for (size_t i = 0; i < selection->item->part_count; i++)
		if (parts[i].reason != GC_KEEP && gc_part_covers(selection->plan, &parts[i], kept))
			return true;
	return false;
}

static void trim_trees(const char *root, const struct selection *selection,
		       const struct operation *operation)
{
	const struct gc_part *parts = &selection->plan->parts[selection->item->first_part];

	for (size_t i = 0; i < selection->item->part_count; i++) {
		for (size_t j = 0; j < operation->count && parts[i].trim; j++) {
			const struct kept *kept = &operation->entries[j];

			if (kept->entry.id == parts[i].entry && kept_is_content(kept))
				gc_trim_tree(root, kept, parts[i].trim);
		}
	}
}

// Closes the lock.
static int evict(const struct gc *gc, const struct selection *selection,
		 const struct operation *operation, int lock)
{
	const struct gc_item *item = selection->item;
	const char *reason = item->reason == GC_SPENT ? NULL : gc_reason_name(item->reason);
	struct eviction eviction = { gc->root, operation, reason, .keep_orphans = true,
				     .lock = lock };
	int result = -1;

	if (is_abandoned(gc, item)) {
		eviction.reason = REASON_FORGOTTEN;
		eviction.forget_absent = true;
	}
	trim_trees(gc->root, selection, operation);
	// A journal that has grown needs a new plan before it can go.
	errno = EAGAIN;
	if (!item->whole)
		result = evict_blobs(&eviction, item->due, is_due, selection);
	else if (operation->length == item->length)
		result = evict_loaded(&eviction);
	sys_close(eviction.lock);
	return result;
}

static void notify(const struct gc *gc, const struct operation *operation, struct gc_item *item,
		   int cause)
{
	if (gc->notify)
		gc->notify(operation, item, cause, gc->context);
	if (cause == 0) {
		item->cost -= item->due;
		item->due = 0;
	}
}

static void report_only(const struct gc *gc, struct gc_item *item)
{
	struct operation *operation = operation_peek(gc->root, item->id);

	if (operation)
		notify(gc, operation, item,
		       item->away && !is_abandoned(gc, item) ? BLOB_UNMOUNTED : 0);
	operation_free(operation);
}

static int apply_item(const struct gc *gc, const struct gc_plan *plan, struct gc_item *item)
{
	int lock = catalog_lock_existing(gc->root, LOCK_NB);
	struct operation *operation;

	if (lock < 0)
		return errno == EWOULDBLOCK ? PLAN_IS_STALE : -1;
	operation = operation_load(gc->root, item->id);
	if (operation && item->reason != GC_KEEP) {
		int result = evict(gc, &(struct selection){ plan, item }, operation, lock);

		notify(gc, operation, item, result < 0 ? errno : 0);
	} else {
		if (operation)
			desktop_tidy(gc->root, operation);
		else if (errno == ENOENT)
			item->cost = item->due = 0;
		sys_close(lock);
	}
	operation_free(operation);
	return 0;
}

static int apply_plan(struct gc *gc, struct gc_plan *plan)
{
	int result = 0;

	for (size_t i = plan->count; i-- > 0 && result == 0;) {
		struct gc_item *item = &plan->items[i];

		if (item->time > gc->newest)
			gc->newest = item->time;
		if (gc->dry_run && item->reason != GC_KEEP)
			report_only(gc, item);
		else if (!gc->dry_run && (item->reason != GC_KEEP || item->untidy))
			result = apply_item(gc, plan, item);
	}
	gc->usage = usage_of_plan(plan, &gc->limits);
	return result;
}

static int run_once(struct gc *gc)
{
	// Whoever needs room is waiting for it.
	bool tidy = !gc->dry_run && gc->demand.bytes == 0;
	int64_t start = sys_clock(CLOCK_THREAD_CPUTIME_ID);
	struct gc_plan plan;
	int result;

	if (tidy)
		gc_recover(gc->root, gc->examined == 0);
	result = gc_plan_scan(&plan, gc->root, &gc->limits);
	gc->effort = sys_clock(CLOCK_THREAD_CPUTIME_ID) - start;
	if (result == 0 && tidy && gc_compact(gc->root, &plan, gc->examined - KEEPING_TIME)) {
		gc_plan_free(&plan);
		result = gc_plan_scan(&plan, gc->root, &gc->limits);
	}
	if (result == 0)
		result = gc_plan_decide(&plan, &gc->limits, &gc->demand);
	if (result == 0)
		result = apply_plan(gc, &plan);
	gc_plan_free(&plan);
	return result;
}

// An undo that is under way goes first. Whoever needs room cannot wait for a long one.
static int wait_for_undo(const struct gc *gc)
{
	int lock = catalog_lock_existing(gc->root, gc->demand.bytes ? LOCK_NB : 0);

	for (int waited = 0; lock < 0 && errno == EWOULDBLOCK && waited < LOCK_TIMEOUT_MS;
	     waited++) {
		poll(NULL, 0, 1);
		lock = catalog_lock_existing(gc->root, LOCK_NB);
	}
	return lock;
}

int gc_run(struct gc *gc)
{
	int result = PLAN_IS_STALE;

	if (gc->dry_run)
		return run_once(gc);
	gc->usage = (struct usage){ .cap = gc->limits.max_size };
	while (result == PLAN_IS_STALE) {
		int lock = wait_for_undo(gc);

		if (lock < 0)
			return errno == ENOENT ? 0 : -1;
		sys_close(lock);
		result = run_once(gc);
	}
	return result;
}
