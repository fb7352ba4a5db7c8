// SPDX-License-Identifier: MIT
#include "backends/trash/gc/gc.h"

#include "backends/trash/desktop/item.h"
#include "backends/trash/gc/debris.h"
#include "backends/trash/gc/evict.h"
#include "backends/trash/gc/log.h"
#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "common/sys.h"

#include <sys/file.h>
#include <time.h>

// How long after its retention an operation still waits for its volume.
#define DAYS_OF_HOPE 365

// Whoever held the lock may have undone something large, and so made room.
enum {
	PLAN_IS_STALE = 1
};

static bool is_hopeless(const struct retention *retention, const struct holding *holding)
{
	return holding->away &&
	       retention_plan_hours_passed(holding->time, sys_now(),
					   (retention->limits.retention_days + DAYS_OF_HOPE) * 24);
}

// Scratch that has only grown is still first in line; any other change needs a new plan.
static bool is_as_planned(const struct operation *operation, const struct holding *holding)
{
	return operation->length == holding->length ||
	       (holding->scratch && operation->summary.held == 0 && !operation->summary.undone_by);
}

// Closes the lock.
static int evict(const struct retention *retention, const struct operation *operation,
		 const struct holding *holding, int lock)
{
	const char *reason =
		holding->fate == FATE_SPENT ? NULL : retention_plan_fate_name(holding->fate);
	struct eviction eviction = { retention->root, operation, reason, .lock = lock };
	int result = -1;

	if (is_hopeless(retention, holding)) {
		eviction.reason = REASON_FORGOTTEN;
		eviction.forget_absent = true;
	}
	errno = EAGAIN;
	if (is_as_planned(operation, holding))
		result = evict_as_told(&eviction);
	sys_close(eviction.lock);
	return result;
}

static void tell(const struct retention *retention, const struct operation *operation,
		 struct holding *holding, int cause)
{
	if (retention->tell)
		retention->tell(operation, holding, cause, retention->context);
	if (cause == 0)
		holding->cost = 0;
}

static void rehearse(const struct retention *retention, struct holding *holding)
{
	struct operation *operation = operation_peek(retention->root, holding->id);

	if (operation)
		tell(retention, operation, holding,
		     holding->away && !is_hopeless(retention, holding) ? BLOB_UNMOUNTED : 0);
	operation_free(operation);
}

static int carry_out(const struct retention *retention, struct holding *holding)
{
	int lock = catalog_lock_existing(retention->root, LOCK_NB);
	struct operation *operation;

	if (lock < 0)
		return errno == EWOULDBLOCK ? PLAN_IS_STALE : -1;
	operation = operation_load(retention->root, holding->id);
	if (operation && holding->fate != FATE_STAYS) {
		tell(retention, operation, holding,
		     evict(retention, operation, holding, lock) < 0 ? errno : 0);
	} else {
		if (operation)
			desktop_tidy(retention->root, operation);
		else if (errno == ENOENT)
			holding->cost = 0;
		sys_close(lock);
	}
	operation_free(operation);
	return 0;
}

static int follow(struct retention *retention, struct retention_plan *plan)
{
	int result = 0;

	for (size_t i = 0; i < plan->count && result == 0; i++) {
		struct holding *holding = &plan->holdings[i];

		if (holding->time > retention->newest)
			retention->newest = holding->time;
		if (retention->dry_run && holding->fate != FATE_STAYS)
			rehearse(retention, holding);
		else if (!retention->dry_run && (holding->fate != FATE_STAYS || holding->untidy))
			result = carry_out(retention, holding);
	}
	retention->usage = usage_of_plan(plan, &retention->limits);
	return result;
}

static int make_pass(struct retention *retention)
{
	const struct limits *limits = &retention->limits;
	int64_t start = sys_clock(CLOCK_THREAD_CPUTIME_ID);
	uint64_t hours = limits->retention_days * 24;
	struct retention_plan plan;
	int result;

	if (!retention->dry_run)
		debris_clear(retention->root,
			     hours > limits->grace_hours ? hours : limits->grace_hours);
	result = retention_plan_make(&plan, retention->root, limits);
	retention->effort = sys_clock(CLOCK_THREAD_CPUTIME_ID) - start;
	if (result == 0)
		result = follow(retention, &plan);
	retention_plan_free(&plan);
	return result;
}

int retention_collect(struct retention *retention)
{
	int result = PLAN_IS_STALE;

	if (retention->dry_run)
		return make_pass(retention);
	retention->usage = (struct usage){ .cap = retention->limits.max_size };
	while (result == PLAN_IS_STALE) {
		// An undo that is under way goes first.
		int lock = catalog_lock_existing(retention->root, 0);

		if (lock < 0)
			return errno == ENOENT ? 0 : -1;
		sys_close(lock);
		result = make_pass(retention);
	}
	return result;
}
