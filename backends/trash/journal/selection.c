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

void selection_clear(struct selection *selection)
{
	for (size_t i = 0; i < selection->count; i++)
		operation_free(selection->operations[i]);
	free(selection->operations);
	free(selection->steps);
	*selection = (struct selection){ .root = selection->root };
}

static int add_new(struct selection *selection, uint64_t op)
{
	struct operation *operation = operation_load(selection->root, op);
	struct operation **slot =
		operation ? ARRAY_PUSH(selection->operations, selection->count) : NULL;

	if (!slot) {
		operation_free(operation);
		return -1;
	}
	*slot = operation;
	return 0;
}

int selection_add(struct selection *selection, uint64_t op)
{
	for (size_t i = 0; i < selection->count; i++)
		if (selection->operations[i]->id == op)
			return 0;
	return add_new(selection, op);
}

static int add_if_wanted(struct operation *operation, void *context)
{
	struct selection *selection = context;

	if (operation_is_repair(operation) || !operation_is_real(operation) ||
	    operation->summary.last_time < selection->since)
		return 0;
	return add_new(selection, operation->id) < 0 && errno != ENOENT ? -1 : 0;
}

int selection_add_run(struct selection *selection, uint64_t run)
{
	return catalog_search(selection->root, &(struct criteria){ .run = run }, add_if_wanted,
			      selection);
}

int selection_add_since(struct selection *selection, int64_t time)
{
	uint64_t oldest = time > LONGEST_OPERATION ? TIME_TO_ID(time - LONGEST_OPERATION) : 0;

	selection->since = time;
	return catalog_each(selection->root, oldest, UINT64_MAX, add_if_wanted, selection);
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

int selection_add_latest(struct selection *selection)
{
	struct latest latest = { 0 };

	if (catalog_search(selection->root, &(struct criteria){ .notable = true }, note_latest,
			   &latest) < 0)
		return -1;
	return latest.loss || latest.move
		       ? add_new(selection, latest.loss ? latest.loss : latest.move)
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
static bool is_of_one_boot(const struct selection *selection)
{
	for (size_t i = 0; i < selection->count && selection->count > 1; i++)
		if (selection->operations[i]->header.depth > 0 ||
		    selection->operations[i]->header.run != selection->operations[0]->header.run)
			return false;
	return true;
}

int selection_order(struct selection *selection)
{
	selection->step_count = 0;
	for (size_t i = 0; i < selection->count; i++) {
		struct operation *operation = selection->operations[i];

		if (operation_fold(operation) < 0)
			return -1;
		for (struct kept *kept = operation->entries;
		     kept && kept < operation->entries + operation->count; kept++) {
			struct kept **step;

			if (!kept_is_undoable(kept) || kept->entry.time < selection->since)
				continue;
			step = ARRAY_PUSH(selection->steps, selection->step_count);
			if (!step)
				return -1;
			*step = kept;
		}
	}
	if (selection->step_count > 0)
		qsort(selection->steps, selection->step_count, sizeof(struct kept *),
		      is_of_one_boot(selection) ? later_uptime_first : later_time_first);
	return 0;
}

int selection_reload(struct selection *selection)
{
	size_t count = selection->count;
	int result = 0;

	selection->count = selection->step_count = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t op = selection->operations[i]->id;

		// First, since there may not be room for both.
		operation_free(selection->operations[i]);
		selection->operations[i] = result < 0 ? NULL : operation_load(selection->root, op);
		result = selection->operations[i] ? 0 : -1;
		selection->count += result == 0;
	}
	return result < 0 ? -1 : selection_order(selection);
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
	return catalog_search(root, &(struct criteria){ 0 }, note_run, run) < 0 ? -1 : 0;
}
