// SPDX-License-Identifier: MIT
// An undo is carried out in phases, each a plan for every pair of sections, so that its files go in
// parallel, and what is in the way is kept as by any other change.
#include "common/array.h"
#include "policy/gate/storage/execute.h"
#include "policy/gate/storage/metadata.h"
#include "policy/gate/storage/undo-net.h"

#include <inttypes.h>
#include <stdlib.h>

typedef bool phase_test(const struct net_object *object);

static bool is_due(const struct net_object *object, enum repair repair)
{
	return object->repair == repair && !object->hindrance && !object->done;
}

static bool is_new_file(const struct net_object *object)
{
	return is_due(object, REPAIR_DELETE) && !object->directory;
}

static bool is_new_directory(const struct net_object *object)
{
	return is_due(object, REPAIR_DELETE) && object->directory;
}

// Another file's first contents must leave before its own come.
static bool can_move_back(const struct net_object *object)
{
	return is_due(object, REPAIR_MOVE_BACK) && !object->holds;
}

static bool can_put_back(const struct net_object *object)
{
	return is_due(object, REPAIR_PUT_BACK) && !object->holds;
}

// Where the object's repair takes its bytes from. NULL for the trash.
static struct net_object *source_of(const struct net *net, struct net_object *object)
{
	if (object->repair == REPAIR_DELETE)
		return object;
	if (object->repair == REPAIR_MOVE_BACK)
		return &net->objects[object->lies_at - 1];
	return !object->directory && object->keeper->entry.flags & ENTRY_VERSIONED
		       ? net_find(net, object->keeper)
		       : NULL;
}

static int copy_entry(struct storage_entry *to, const struct storage_entry *from, const char *path)
{
	*to = *from;
	to->path = strdup(path);
	to->etag = from->etag ? strdup(from->etag) : NULL;
	return to->path && (to->etag || !from->etag) ? 0 : -1;
}

static int fill_step(struct plan_step *step, const struct net_object *object,
		     const struct net_object *source)
{
	struct storage_entry from = { .directory = object->directory };

	if (object->repair != REPAIR_PUT_BACK && !object->directory)
		from = source->now;
	else if (!object->directory)
		from.size = object->keeper->entry.size;
	if (copy_entry(&step->source, &from, source ? source->path : "") < 0)
		return -1;
	if (object->repair == REPAIR_DELETE)
		return 0;
	step->target = strdup(object->path);
	if (!step->target || object->directory)
		return step->target ? 0 : -1;
	step->restores = object->before;
	step->kept = object->keeper;
	if (object->now.path && copy_entry(&step->replaced, &object->now, object->path) < 0)
		return -1;
	if (step->action != ACTION_COPY)
		return 0;
	step->source.version = metadata_version(step->kept->entry.detail);
	return step->source.version ? 0 : -1;
}

static uint64_t expected_hash(const struct net *net, const struct net_object *object)
{
	const struct settled *settled = net_settled(net, object->writer);

	return settled && !net->force ? settled->hash : 0;
}

static int open_site(struct site *site, struct request *request, const struct net_object *object)
{
	return site_open(site, request, object->url) < 0 ? -1 : site_connect(site);
}

static int begin_plan(struct storage_plan *plan, const struct net *net,
		      const struct net_object *object, const struct net_object *source)
{
	static const enum action actions[] = { [REPAIR_DELETE] = ACTION_DELETE,
					       [REPAIR_MOVE_BACK] = ACTION_MOVE,
					       [REPAIR_PUT_BACK] = ACTION_UPLOAD };

	plan_begin(plan, net->request,
		   object->repair == REPAIR_PUT_BACK && source ? ACTION_COPY
							       : actions[object->repair]);
	plan->goes_on = true;
	if (source && open_site(&plan->from, net->request, source) < 0)
		return -1;
	return object->repair == REPAIR_DELETE ? 0 : open_site(&plan->to, net->request, object);
}

static bool fits_plan(const struct storage_plan *plan, const struct net_object *object,
		      const struct net_object *source)
{
	return plan->count < MOST_FILES &&
	       plan->from.section == (source ? source->site->section : NULL) &&
	       (!plan->to.section || plan->to.section == object->site->section);
}

static void note_outcome(struct net *net, struct net_object *object, const struct plan_step *step,
			 uint64_t *trashed)
{
	struct net_object *source = source_of(net, object);

	if (step->failure) {
		// What others have put in a new directory keeps it there.
		net_hinder(object,
			   step->failure->code == FAULT_CHANGED ||
					   step->failure->code == FAULT_DIR_NOT_EMPTY
				   ? HINDRANCE_CHANGED
				   : HINDRANCE_FAILED,
			   "%s", step->failure->message);
		return;
	}
	object->done = step->outcome == STEP_DONE;
	*trashed += object->done && step->loss.op && !object->directory;
	if (object->done && object->repair == REPAIR_MOVE_BACK) {
		source->holds = 0;
		storage_entry_clear(&source->now);
	}
}

// Takes as many of the objects as one plan can, and removes them from the array.
static int run_plan(struct net *net, struct net_object **objects, size_t *count, uint64_t *trashed)
{
	struct net_object **taken = calloc(*count, sizeof(struct net_object *));
	struct storage_plan plan;
	uint64_t keep_budget = UINT64_MAX;
	size_t left = 0;
	int result = begin_plan(&plan, net, *objects, source_of(net, *objects));

	if (!taken)
		result = fault_errno(&net->request->fault, "cannot undo");
	for (size_t i = 0; taken && i < *count && result == 0; i++) {
		struct net_object *object = objects[i], *source = source_of(net, object);
		struct plan_step *step;

		if (!fits_plan(&plan, object, source)) {
			objects[left++] = object;
			continue;
		}
		taken[plan.count] = object;
		step = plan_add_step(&plan);
		if (!step || fill_step(step, object, source) < 0)
			result = fault_errno(&net->request->fault, "cannot undo");
		else
			step->expected_hash = expected_hash(net, object);
	}
	*count = left;
	if (result == 0)
		result = plan_count(&plan, &keep_budget);
	if (result == 0)
		result = execute(&plan);
	for (size_t i = 0; taken && i < plan.count && taken[i]; i++)
		note_outcome(net, taken[i], &plan.steps[i], trashed);
	plan_clear(&plan);
	free(taken);
	return result;
}

static int by_url(const void *a, const void *b)
{
	return strcmp((*(struct net_object *const *)a)->url, (*(struct net_object *const *)b)->url);
}

// Returns 1 if it had anything to do, 0 if not, or -1.
static int run_phase(struct net *net, phase_test *test, uint64_t *trashed)
{
	struct net_object **objects = calloc(net->count + 1, sizeof(struct net_object *));
	size_t count = 0;
	int result;

	if (!objects)
		return fault_errno(&net->request->fault, "cannot undo");
	for (size_t i = 0; i < net->count; i++)
		if (test(&net->objects[i]))
			objects[count++] = &net->objects[i];
	// A directory comes before what it holds.
	qsort(objects, count, sizeof(struct net_object *), by_url);
	result = count > 0;
	while (count > 0 && result > 0)
		if (run_plan(net, objects, &count, trashed) < 0)
			result = -1;
	free(objects);
	return result;
}

// Whether files have traded places, so that none of them can be the first to go back.
static bool is_in_cycle(const struct net *net, const struct net_object *object)
{
	const struct net_object *next = object;

	while (is_due(next, REPAIR_MOVE_BACK) && next->holds) {
		next = &net->objects[next->holds - 1];
		if (next == object)
			return true;
	}
	return false;
}

// Moves what lies at the object's URL to a spare name, which becomes an object of its own.
static int break_cycle(struct net *net, size_t number, uint64_t *trashed)
{
	struct net_object *spare = ARRAY_PUSH(net->objects, net->count),
			  *object = &net->objects[number - 1];
	size_t holds = object->holds, count = 1;
	char suffix[32];

	if (!spare)
		return fault_errno(&net->request->fault, "cannot undo");
	snprintf(suffix, sizeof(suffix), ".belay-%" PRIx64, (uint64_t)sys_uptime());
	*spare = (struct net_object){ .site = object->site,
				      .lies_at = number,
				      .group = object->group,
				      .repair = REPAIR_MOVE_BACK };
	if (asprintf(&spare->url, "%s%s", object->url, suffix) < 0)
		spare->url = NULL;
	if (!spare->url || asprintf(&spare->path, "%s%s", object->path, suffix) < 0) {
		spare->path = NULL;
		return fault_errno(&net->request->fault, "cannot undo");
	}
	if (run_plan(net, &(struct net_object *){ spare }, &count, trashed) < 0)
		return -1;
	spare->repair = REPAIR_NONE;
	if (!spare->done) {
		net_hinder(object, HINDRANCE_FAILED, "%s", spare->note ? spare->note : "");
		return 0;
	}
	spare->holds = holds;
	net->objects[holds - 1].lies_at = net->count;
	return site_stat(spare->site, spare->path, &spare->now, NULL, &net->request->fault);
}

static int move_all_back(struct net *net, uint64_t *trashed)
{
	for (size_t next = 0;;) {
		int result = run_phase(net, can_move_back, trashed);

		if (result < 0)
			return -1;
		if (result > 0)
			continue;
		while (next < net->count && !is_in_cycle(net, &net->objects[next]))
			next++;
		if (next == net->count)
			return 0;
		if (break_cycle(net, ++next, trashed) < 0)
			return -1;
	}
}

int net_apply(struct net *net, uint64_t *trashed)
{
	if (run_phase(net, is_new_file, trashed) < 0 || move_all_back(net, trashed) < 0 ||
	    run_phase(net, is_new_directory, trashed) < 0 ||
	    run_phase(net, can_put_back, trashed) < 0)
		return -1;
	for (size_t i = 0; i < net->count; i++)
		if (net->objects[i].repair && !net->objects[i].done)
			net_hinder(&net->objects[i], HINDRANCE_FAILED,
				   "a file that could not be moved back is in its place");
	return 0;
}
