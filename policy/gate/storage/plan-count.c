// SPDX-License-Identifier: MIT
// What a plan comes to, and which of the files that it destroys are kept.
#include "policy/gate/storage/plan.h"

#include <stdlib.h>
#include <sys/param.h>

struct candidate {
	uint64_t size;
	struct storage_plan *plan;
	struct plan_step *step;
	size_t order;
};

struct counting {
	struct candidate *candidates; // for the budget
	size_t count;
	const struct config_storage *asked; // whether it is versioned
	bool versioned;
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

size_t plan_workers(struct storage_plan *plan, size_t jobs)
{
	size_t from = site_workers(&plan->from, jobs), to = site_workers(&plan->to, jobs);

	// Between two object stores, the farther one sets the pace.
	if (site_has(&plan->from, STORAGE_PARALLEL) && site_has(&plan->to, STORAGE_PARALLEL))
		return MAX(from, to);
	return MIN(from, to);
}

static int by_size(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;

	if (left->size != right->size)
		return left->size < right->size ? -1 : 1;
	return (left->order > right->order) - (left->order < right->order);
}

static void keep_smallest(struct candidate *candidates, size_t count, uint64_t *budget)
{
	qsort(candidates, count, sizeof(*candidates), by_size);
	for (const struct candidate *candidate = candidates; candidate < candidates + count;
	     candidate++) {
		if (candidate->size <= *budget) {
			*budget -= candidate->size;
			candidate->plan->kept_bytes += candidate->size;
		} else {
			candidate->step->unkept = true;
			candidate->plan->unkept++;
			candidate->plan->over_limit++;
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

static void count_victim(struct counting *counting, struct storage_plan *plan,
			 struct plan_step *step)
{
	struct site *site;
	const struct storage_entry *victim = plan_victim(plan, step, &site);

	if (!victim)
		return;
	if (counting->asked != site->section) {
		counting->asked = site->section;
		counting->versioned = site_is_versioned(site);
	}
	plan->versioned = counting->versioned;
	plan->victims++;
	plan->unkept += victim->link;
	step->unkept = victim->link;
	if (victim->link || plan->versioned)
		return;
	counting->candidates[counting->count] =
		(struct candidate){ victim->size, plan, step, counting->count };
	counting->count++;
}

int plan_count_all(struct storage_plan *plans, size_t count, uint64_t *keep_budget)
{
	uint64_t limit = plans->request->config->remote.keep_limit;
	struct counting counting = { 0 };
	size_t steps = 0;

	for (size_t i = 0; i < count; i++)
		steps += plans[i].count;
	counting.candidates = calloc(steps + 1, sizeof(*counting.candidates));
	if (!counting.candidates)
		return fault_errno(&plans->request->fault, "cannot plan");
	for (struct storage_plan *plan = plans; plan < plans + count; plan++) {
		for (size_t i = 0; i < plan->count; i++) {
			count_step(plan, &plan->steps[i]);
			count_victim(&counting, plan, &plan->steps[i]);
		}
	}
	keep_smallest(counting.candidates, counting.count, keep_budget ? keep_budget : &limit);
	free(counting.candidates);
	for (struct storage_plan *plan = plans; plan < plans + count; plan++) {
		plan->undoable = plan->unkept == 0;
		plan->automatic &= plan->undoable;
	}
	return 0;
}

int plan_count(struct storage_plan *plan, uint64_t *keep_budget)
{
	return plan_count_all(plan, 1, keep_budget);
}
