// SPDX-License-Identifier: MIT
// What a plan comes to, and which of the files that it destroys are kept.
#include "policy/gate/storage/plan.h"

#include <stdlib.h>

struct candidate {
	uint64_t size;
	struct plan_step *step;
};

struct site *plan_source_site(const struct storage_plan *plan, const struct plan_step *step)
{
	return (struct site *)(plan->sync && step->action == ACTION_DELETE ? &plan->to
									   : &plan->from);
}

const struct storage_entry *plan_victim(const struct storage_plan *plan,
					const struct plan_step *step, struct site **site)
{
	bool deletes = step->action == ACTION_DELETE;
	const struct storage_entry *victim = deletes ? &step->source : &step->replaced;

	*site = deletes ? plan_source_site(plan, step) : (struct site *)&plan->to;
	return (*site)->section && victim->path && !victim->directory ? victim : NULL;
}

size_t plan_workers(struct storage_plan *plan)
{
	size_t from = site_workers(&plan->from, plan->count),
	       to = site_workers(&plan->to, plan->count);

	return from < to ? from : to;
}

static int by_size(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;

	if (left->size != right->size)
		return left->size < right->size ? -1 : 1;
	return (left->step > right->step) - (left->step < right->step);
}

static void keep_smallest(struct storage_plan *plan, struct candidate *candidates, size_t count,
			  uint64_t *budget)
{
	qsort(candidates, count, sizeof(*candidates), by_size);
	for (size_t i = 0; i < count; i++) {
		if (candidates[i].size <= *budget) {
			*budget -= candidates[i].size;
			plan->kept_bytes += candidates[i].size;
		} else {
			candidates[i].step->unkept = true;
			plan->over_limit++;
		}
	}
}

static void count_step(struct storage_plan *plan, const struct plan_step *step)
{
	if (plan->sync && step->action == ACTION_DELETE) {
		plan->extras++;
	} else if (!step->source.directory) {
		plan->files++;
		plan->bytes += step->source.size;
	}
	plan->replaced += step->replaced.path && !step->replaced.directory;
}

int plan_count(struct storage_plan *plan, uint64_t *keep_budget)
{
	struct candidate *candidates = calloc(plan->count + 1, sizeof(*candidates));
	uint64_t limit = plan->request->config->remote.keep_limit;
	struct site *victims_site = NULL;
	size_t count = 0;

	if (!candidates)
		return fault_errno(&plan->request->fault, "cannot plan");
	for (size_t i = 0; i < plan->count; i++) {
		struct plan_step *step = &plan->steps[i];
		struct site *site;
		const struct storage_entry *victim = plan_victim(plan, step, &site);

		count_step(plan, step);
		if (!victim)
			continue;
		victims_site = site;
		plan->victims++;
		step->unkept = victim->link;
		plan->unkept += victim->link;
		if (!victim->link)
			candidates[count++] = (struct candidate){ victim->size, step };
	}
	plan->versioned = victims_site && site_is_versioned(victims_site);
	if (!plan->versioned)
		keep_smallest(plan, candidates, count, keep_budget ? keep_budget : &limit);
	free(candidates);
	plan->unkept += plan->over_limit;
	plan->undoable = plan->unkept == 0;
	plan->automatic &= plan->undoable;
	return 0;
}
