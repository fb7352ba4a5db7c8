// SPDX-License-Identifier: MIT
// Moves a directory within a bucket, a batch of files at a time. Once a batch is copied, one
// listing shows which of its sources are unchanged, and one request removes those.
#include "policy/gate/storage/execute.h"

#include <stdlib.h>
#include <sys/param.h>

bool move_goes_in_batches(const struct storage_plan *plan)
{
	return plan->action == ACTION_MOVE && plan->of_directory &&
	       plan->from.section == plan->to.section &&
	       site_has(&plan->from, STORAGE_ANY_PREFIX) && plan->files > 1 &&
	       plan->bytes / plan->files <= LARGE_FILE;
}

// A failure leaves the page empty, so that each source is looked at by itself.
static void list_again(struct storage_plan *plan, size_t first, struct storage_page *page)
{
	const struct storage_listing listing = {
		.directory = plan->from.path,
		.recursive = true,
		.most = STORAGE_MOST_ENTRIES,
		.after = first > 0 ? plan->steps[first - 1].source.path : NULL,
	};
	struct fault ignored;
	struct lease lease;

	if (site_lease(&plan->from, &lease, LEASE_TO_LOOK, &ignored) == 0)
		lease_end(&lease, LEASED(&lease, list, &listing, page));
}

static bool is_listed_unchanged(const struct storage_page *page, const struct storage_entry *source)
{
	const struct storage_entry *now =
		page->count > 0
			? bsearch(source, page->entries, page->count, sizeof(*now), storage_by_path)
			: NULL;

	return now && site_is_same_version(source, now, BY_SIZE_AND_ETAG);
}

static int remove_copied(struct storage_plan *plan, size_t first, size_t count)
{
	struct plan_step *batch[STORAGE_MOST_ENTRIES];
	struct storage_page page = { 0 };
	size_t copied = 0, unchanged = 0;

	for (size_t i = first; i < first + count; i++)
		if (plan->steps[i].copied)
			batch[copied++] = &plan->steps[i];
	if (copied > 0)
		list_again(plan, first, &page);
	for (size_t i = 0; i < copied; i++)
		if (is_listed_unchanged(&page, &batch[i]->source))
			batch[unchanged++] = batch[i];
	storage_page_clear(&page);
	if (execute_remove(plan, &plan->from, batch, unchanged) < 0)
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
