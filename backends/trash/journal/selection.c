// SPDX-License-Identifier: MIT
#include "backends/trash/journal/selection.h"

#include "backends/trash/journal/catalog.h"
#include "backends/trash/keep/journal.h"
#include "common/array.h"

#include <errno.h>
#include <stdlib.h>

struct latest {
	uint64_t loss;
	uint64_t move;
};

void trash_plan_clear(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		operation_free(plan->operations[i]);
	free(plan->operations);
	free(plan->entries);
	*plan = (struct plan){ 0 };
}

static int add_new(struct plan *plan, uint64_t op)
{
	struct operation *operation = operation_load(plan->settings->root, op);
	struct operation **slot = operation ? ARRAY_PUSH(plan->operations, plan->count) : NULL;

	if (!slot) {
		operation_free(operation);
		return -1;
	}
	*slot = operation;
	return 0;
}

int selection_add(struct plan *plan, uint64_t op)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->operations[i]->id == op)
			return 0;
	return add_new(plan, op);
}

static int add_if_wanted(struct operation *operation, void *context)
{
	struct plan *plan = context;

	if (operation_is_repair(operation) || !operation_is_real(operation) ||
	    operation->summary.last_time < plan->since)
		return 0;
	return add_new(plan, operation->id) < 0 && errno != ENOENT ? -1 : 0;
}

int selection_add_run(struct plan *plan, uint64_t run, uint64_t newest)
{
	return catalog_search(plan->settings->root,
			      &(struct query){ .run = run, .before = newest ? newest + 1 : 0 },
			      add_if_wanted, plan);
}

int selection_add_since(struct plan *plan, int64_t time)
{
	uint64_t oldest = time > LONGEST_OPERATION ? TIME_TO_ID(time - LONGEST_OPERATION) : 0;

	plan->since = time;
	return catalog_each(plan->settings->root, oldest, UINT64_MAX, add_if_wanted, plan);
}

static int note_latest(struct operation *operation, void *context)
{
	const struct summary *summary = &operation->summary;
	struct latest *latest = context;

	if (operation_is_repair(operation))
		return 0;
	if (summary->at_stake > 0)
		latest->loss = operation->id;
	else if (!latest->move && summary->moved > 0 && summary->pending > 0)
		latest->move = operation->id;
	return latest->loss != 0;
}

int selection_add_latest(struct plan *plan)
{
	struct latest latest = { 0 };

	if (catalog_search(plan->settings->root, &(struct query){ .notable = true }, note_latest,
			   &latest) < 0)
		return -1;
	return latest.loss || latest.move ? add_new(plan, latest.loss ? latest.loss : latest.move)
					  : 0;
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int later_uptime_first(const void *a, const void *b)
{
	return compare((*(struct kept *const *)b)->entry.id, (*(struct kept *const *)a)->entry.id);
}

static int later_time_first(const void *a, const void *b)
{
	int order = compare((uint64_t)(*(struct kept *const *)b)->entry.time,
			    (uint64_t)(*(struct kept *const *)a)->entry.time);

	return order ? order : later_uptime_first(a, b);
}

// The clock can be set back, uptime cannot; but only a run is sure to lie within one boot.
static bool is_of_one_boot(const struct plan *plan)
{
	for (size_t i = 0; i < plan->count && plan->count > 1; i++)
		if (plan->operations[i]->header.depth > 0 ||
		    plan->operations[i]->header.run != plan->operations[0]->header.run)
			return false;
	return true;
}

int selection_order(struct plan *plan)
{
	plan->entry_count = 0;
	for (size_t i = 0; i < plan->count; i++) {
		struct operation *operation = plan->operations[i];

		if (operation_fold(operation) < 0)
			return -1;
		for (struct kept *kept = operation->entries;
		     kept && kept < operation->entries + operation->count; kept++) {
			struct kept **step;

			if (!kept_is_undoable(kept) || kept->entry.time < plan->since)
				continue;
			step = ARRAY_PUSH(plan->entries, plan->entry_count);
			if (!step)
				return -1;
			*step = kept;
		}
	}
	if (plan->entry_count > 0)
		qsort(plan->entries, plan->entry_count, sizeof(struct kept *),
		      is_of_one_boot(plan) ? later_uptime_first : later_time_first);
	return 0;
}

int selection_reload(struct plan *plan)
{
	size_t count = plan->count;
	int result = 0;

	plan->count = plan->entry_count = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t op = plan->operations[i]->id;

		// First, since there may not be room for both.
		operation_free(plan->operations[i]);
		plan->operations[i] = result < 0 ? NULL : operation_load(plan->settings->root, op);
		result = plan->operations[i] ? 0 : -1;
		plan->count += result == 0;
	}
	return result < 0 ? -1 : selection_order(plan);
}

static int note_run(struct operation *operation, void *run)
{
	if (operation_is_repair(operation) || !operation_is_real(operation))
		return 0;
	*(uint64_t *)run = operation->header.run;
	return 1;
}

int selection_last_run(const char *root, uint64_t *run)
{
	*run = 0;
	return catalog_search(root, &(struct query){ 0 }, note_run, run) < 0 ? -1 : 0;
}
