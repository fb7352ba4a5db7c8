// SPDX-License-Identifier: MIT
// Going back to a mark may reverse both steps and undos. The one is an undo and the other a redo,
// and history tells them apart by their operations, so each gets its own.
#include "backends/trash/undo/planner.h"
#include "backends/trash/undo/undo.h"

#include <sys/param.h>

static void add_counts(struct outcome *sum, const struct outcome *part)
{
	sum->restored += part->restored;
	sum->directories += part->directories;
	sum->moved += part->moved;
	sum->displaced += part->displaced;
	sum->repositories = MAX(sum->repositories, part->repositories);
	sum->problems += part->problems;
}

// Joins the step in *step, or else sets it.
static int undo_part(const struct plan *whole, const struct span *span, uint64_t *step,
		     const struct observer *observer, struct outcome *outcome)
{
	struct plan *plan = plan_new(whole->settings, span, whole->flags | PLAN_QUICK,
				     &(uint64_t){ 0 }, &(struct fault){ 0 });
	int result = plan ? plan_refresh(plan) : -1;
	struct outcome part = { 0 };

	if (result == 0 && plan->summary.local > 0) {
		plan->step = *step;
		result = undo(plan, observer, &part);
	}
	plan_free(plan);
	add_counts(outcome, &part);
	if (part.op)
		*step = part.step;
	if (!outcome->op)
		outcome->op = part.op;
	return result;
}

int undo_with_undos(struct plan *plan, const struct observer *observer, struct outcome *outcome)
{
	const struct ids *undos = &plan->summary.selection.undos;
	struct span steps = *plan->span;
	int result;

	steps.spares_undos = true;
	steps.newest = plan->summary.selection.operations.items[0];
	result = undo_part(plan, &steps, &outcome->step, observer, outcome);
	for (size_t i = 0; i < undos->count && result == 0; i++) {
		const struct span one = { SPAN_IDS, &undos->items[i], 1, .paths = steps.paths,
					  .path_count = steps.path_count };

		result = undo_part(plan, &one, &outcome->redo_step, observer, outcome);
	}
	if (!outcome->step) {
		outcome->step = outcome->redo_step;
		outcome->redo_step = 0;
	}
	return result;
}
