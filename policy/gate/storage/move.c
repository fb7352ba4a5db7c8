// SPDX-License-Identifier: MIT
// Moves many files within a bucket, a batch of files at a time. Once a batch is copied, one
// listing shows which of its sources are unchanged, and one request removes those.
#include "policy/gate/storage/execute.h"

#include <sys/param.h>

bool move_goes_in_batches(const struct storage_plan *plan)
{
	return plan->action == ACTION_MOVE && plan->from.section == plan->to.section &&
	       site_has(&plan->from, STORAGE_ANY_PREFIX) && plan->files > 1 &&
	       plan->bytes / plan->files <= LARGE_FILE;
}

static int remove_copied(struct storage_plan *plan, size_t first, size_t count)
{
	struct plan_step *batch[STORAGE_MOST_ENTRIES];
	size_t copied = 0, unchanged = 0;

	for (size_t i = first; i < first + count; i++)
		if (plan->steps[i].copied)
			batch[copied++] = &plan->steps[i];
	if (copied == 0)
		return 0;
	remove_confirm_listed(&plan->from, batch, copied);
	for (size_t i = 0; i < copied; i++)
		if (batch[i]->confirmed)
			batch[unchanged++] = batch[i];
	if (remove_steps(plan, &plan->from, batch, unchanged) < 0)
		return -1;
	return unchanged == copied ? 0 : execute_some(plan, first, count, transfer_finish_move);
}

int move_in_batches(struct storage_plan *plan)
{
	struct fault *fault = &plan->request->fault;

	plan->removes_later = true;
	for (size_t first = 0; first < plan->count; first += STORAGE_MOST_ENTRIES) {
		size_t count = MIN(STORAGE_MOST_ENTRIES, plan->count - first);

		if (execute_some(plan, first, count, transfer_step) < 0) {
			const struct fault cause = *fault;

			// So that the same command can take up what is left.
			remove_copied(plan, first, count);
			*fault = cause;
			return -1;
		}
		if (remove_copied(plan, first, count) < 0)
			return -1;
	}
	return 0;
}
