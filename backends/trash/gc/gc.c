// SPDX-License-Identifier: MIT
#include "backends/trash/gc/gc.h"

#include "backends/trash/desktop/item.h"
#include "backends/trash/gc/evict.h"
#include "backends/trash/gc/log.h"
#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"

#include <sys/file.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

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

// Scratch that has only grown is still first in line; any other change needs a new plan.
static bool is_as_planned(const struct operation *operation, const struct gc_item *item)
{
	return operation->length == item->length ||
	       (item->scratch && operation->summary.held == 0 && !operation->summary.undone_by);
}

// Closes the lock.
static int evict(const struct gc *gc, const struct operation *operation, const struct gc_item *item,
		 int lock)
{
	const char *reason = item->reason == GC_SPENT ? NULL : gc_reason_name(item->reason);
	struct eviction eviction = { gc->root, operation, reason, .lock = lock };
	int result = -1;

	if (is_abandoned(gc, item)) {
		eviction.reason = REASON_FORGOTTEN;
		eviction.forget_absent = true;
	}
	errno = EAGAIN;
	if (is_as_planned(operation, item))
		result = evict_loaded(&eviction);
	sys_close(eviction.lock);
	return result;
}

static void notify(const struct gc *gc, const struct operation *operation, struct gc_item *item,
		   int cause)
{
	if (gc->notify)
		gc->notify(operation, item, cause, gc->context);
	if (cause == 0)
		item->cost = 0;
}

static void report_only(const struct gc *gc, struct gc_item *item)
{
	struct operation *operation = operation_peek(gc->root, item->id);

	if (operation)
		notify(gc, operation, item,
		       item->away && !is_abandoned(gc, item) ? BLOB_UNMOUNTED : 0);
	operation_free(operation);
}

static int apply_item(const struct gc *gc, struct gc_item *item)
{
	int lock = catalog_lock_existing(gc->root, LOCK_NB);
	struct operation *operation;

	if (lock < 0)
		return errno == EWOULDBLOCK ? PLAN_IS_STALE : -1;
	operation = operation_load(gc->root, item->id);
	if (operation && item->reason != GC_KEEP) {
		int result = evict(gc, operation, item, lock);

		notify(gc, operation, item, result < 0 ? errno : 0);
	} else {
		if (operation)
			desktop_tidy(gc->root, operation);
		else if (errno == ENOENT)
			item->cost = 0;
		sys_close(lock);
	}
	operation_free(operation);
	return 0;
}

static int apply_plan(struct gc *gc, struct gc_plan *plan)
{
	int result = 0;

	for (size_t i = 0; i < plan->count && result == 0; i++) {
		struct gc_item *item = &plan->items[i];

		if (item->time > gc->newest)
			gc->newest = item->time;
		if (gc->dry_run && item->reason != GC_KEEP)
			report_only(gc, item);
		else if (!gc->dry_run && (item->reason != GC_KEEP || item->untidy))
			result = apply_item(gc, item);
	}
	gc->usage = usage_of_plan(plan, &gc->limits);
	return result;
}

static bool is_missing(const char *root, uint64_t op)
{
	char buffer[PATH_MAX];
	struct text journal = TEXT_OVER(buffer);

	journal_path(&journal, root, op);
	return sys_access(AT_FDCWD, buffer, F_OK) < 0 && errno == ENOENT;
}

// The lock's holder may have renamed the journal for an eviction, and may yet rename it back.
static bool is_gone(const char *root, uint64_t op)
{
	int lock = is_missing(root, op) ? catalog_lock_existing(root, 0) : -1;
	bool gone = lock >= 0 && is_missing(root, op);

	sys_close(lock);
	return gone;
}

static int resume_if_gone(uint64_t op, void *context)
{
	const struct gc *gc = context;

	if (is_gone(gc->root, op))
		evict_resume(gc->root, op);
	return 0;
}

static int destroy_if_orphan(int home, uint64_t op, void *context)
{
	const struct gc *gc = context;
	uint64_t hours = MAX(gc->limits.retention_days * 24, gc->limits.grace_hours);
	char path[BLOB_PATH_SIZE];

	if (gc_hours_passed(ID_TO_TIME(op), sys_now(), hours + 1) && is_gone(gc->root, op))
		blob_destroy(home, store_blobs_path(path, op));
	return 0;
}

static int run_once(struct gc *gc)
{
	int64_t start = sys_clock(CLOCK_THREAD_CPUTIME_ID);
	struct gc_plan plan;
	int result;

	if (!gc->dry_run) {
		catalog_each_id(gc->root, EVICTING, resume_if_gone, gc);
		catalog_each_blobs(gc->root, destroy_if_orphan, gc);
	}
	result = gc_plan_make(&plan, gc->root, &gc->limits);
	gc->effort = sys_clock(CLOCK_THREAD_CPUTIME_ID) - start;
	if (result == 0)
		result = apply_plan(gc, &plan);
	gc_plan_free(&plan);
	return result;
}

int gc_run(struct gc *gc)
{
	int result = PLAN_IS_STALE;

	if (gc->dry_run)
		return run_once(gc);
	gc->usage = (struct usage){ .cap = gc->limits.max_size };
	while (result == PLAN_IS_STALE) {
		// An undo that is under way goes first.
		int lock = catalog_lock_existing(gc->root, 0);

		if (lock < 0)
			return errno == ENOENT ? 0 : -1;
		sys_close(lock);
		result = run_once(gc);
	}
	return result;
}
