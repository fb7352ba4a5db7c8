// SPDX-License-Identifier: MIT
// Removes remote files: from an object store in one request, and elsewhere over several logins.
#include "policy/gate/storage/execute.h"
#include "policy/gate/workers.h"

#include <stdlib.h>
#include <sys/param.h>

// Steps of which none lies within another, in a share for each worker.
struct level {
	struct storage_plan *plan;
	struct site *site;
	struct plan_step **steps;
	size_t count, share;
	atomic_bool failed;
	struct fault failure; // the first
};

void remove_confirm_listed(struct site *site, struct plan_step *const steps[], size_t count)
{
	const char **keys = calloc(count + 1, sizeof(*keys));
	struct storage_entry *found = calloc(count + 1, sizeof(*found));

	if (keys && found) {
		for (size_t i = 0; i < count; i++)
			keys[i] = steps[i]->source.path;
		site_find_listed(site, keys, count, found);
		for (size_t i = 0; i < count; i++) {
			steps[i]->confirmed = site_is_same_version(&steps[i]->source, &found[i],
								   BY_SIZE_AND_ETAG);
			storage_entry_clear(&found[i]);
		}
	}
	free(keys);
	free(found);
}

static int remove_at_once(struct storage_plan *plan, struct site *site,
			  struct plan_step *const steps[], size_t count, struct fault *fault)
{
	const char *paths[STORAGE_MOST_ENTRIES], *etags[STORAGE_MOST_ENTRIES];
	bool removed[STORAGE_MOST_ENTRIES] = { false };
	struct lease lease;
	int result;

	for (size_t i = 0; i < count; i++) {
		paths[i] = steps[i]->source.path;
		etags[i] = steps[i]->source.directory ? NULL : steps[i]->source.etag;
	}
	if (site_lease(site, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	lease.call.etags = etags;
	result = lease_end(&lease, LEASED(&lease, remove, paths, count, removed));
	for (size_t i = 0; i < count; i++) {
		if (removed[i])
			execute_note_done(plan, steps[i]);
		else if (!steps[i]->copied)
			steps[i]->outcome = execute_outcome(fault);
	}
	for (size_t i = 0; i < count && result < 0; i++)
		if (!removed[i] && execute_fail_step(plan, steps[i], fault) < 0)
			return -1;
	return 0;
}

// A file that cannot be removed does not keep the others.
static int remove_share(size_t index, void *context, struct fault *fault)
{
	struct level *level = context;
	size_t first = index * level->share;

	if (remove_at_once(level->plan, level->site, level->steps + first,
			   MIN(level->share, level->count - first), fault) == 0)
		return 0;
	if (!atomic_exchange(&level->failed, true))
		level->failure = *fault;
	return execute_is_of_one_file(fault->code) ? 0 : -1;
}

// Files come first, and then directories, the deepest first.
static size_t rank_of(const struct plan_step *step)
{
	size_t depth = 0;

	if (!step->source.directory)
		return SIZE_MAX;
	for (const char *at = step->source.path; *at; at++)
		depth += *at == '/';
	return depth;
}

static int by_rank(const void *a, const void *b)
{
	const struct plan_step *left = *(struct plan_step *const *)a,
			       *right = *(struct plan_step *const *)b;

	if (rank_of(left) != rank_of(right))
		return rank_of(left) > rank_of(right) ? -1 : 1;
	return strcmp(right->source.path, left->source.path);
}

static int remove_by_levels(struct storage_plan *plan, struct site *site, struct plan_step *batch[],
			    size_t count)
{
	struct level level = { plan, site, .steps = batch };
	size_t workers = site_workers(site, count);

	qsort(batch, count, sizeof(struct plan_step *), by_rank);
	for (; level.steps < batch + count; level.steps += level.count) {
		level.count = 1;
		while (level.steps + level.count < batch + count &&
		       rank_of(level.steps[level.count]) == rank_of(level.steps[0]))
			level.count++;
		level.share = howmany(level.count, workers);
		// A call has one fault, and a directory that is not empty should be the only one
		// blamed.
		if (plan->goes_on && level.steps[0]->source.directory)
			level.share = 1;
		if (workers_run(plan->request, workers, howmany(level.count, level.share),
				remove_share, &level) < 0)
			return -1;
	}
	if (!level.failed)
		return 0;
	plan->request->fault = level.failure;
	return -1;
}

int remove_steps(struct storage_plan *plan, struct site *site, struct plan_step *batch[],
		 size_t count)
{
	struct fault fault = { 0 };

	if (count == 0)
		return 0;
	if (!site_has(site, STORAGE_PREFIXES))
		return remove_by_levels(plan, site, batch, count);
	if (remove_at_once(plan, site, batch, count, &fault) == 0)
		return 0;
	plan->request->fault = fault;
	return -1;
}
