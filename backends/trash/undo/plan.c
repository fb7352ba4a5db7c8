// SPDX-License-Identifier: MIT
#include "backends/trash/undo/planner.h"

#include "backends/trash/journal/catalog.h"
#include "backends/trash/journal/database.h"
#include "backends/trash/journal/runs.h"
#include "backends/trash/undo/locked.h"
#include "backends/trash/undo/slots.h"
#include "backends/trash/undo/trace.h"
#include "backends/trash/undo/writers.h"
#include "common/path.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

static bool is_in_span(const struct kept *kept, const void *context)
{
	const struct plan *plan = context;
	const struct selection *selection = &plan->summary.selection;

	return (kept_stands(kept) || plan->flags & PLAN_HISTORY) &&
	       selection_covers(selection, kept) &&
	       (!selection->only_redone || ids_have(&selection->operations, kept->redone_by));
}

static int add_later(uint64_t op, void *context)
{
	struct plan *plan = context;

	if (ids_have(&plan->summary.selection.operations, op))
		return 0;
	return timeline_add(&plan->net.timeline, op, NULL, NULL) < 0 && errno != ENOENT ? -1 : 0;
}

static int is_undo_of_move(uint64_t op, void *context)
{
	const struct plan *plan = context;
	struct operation *operation;
	bool found;

	if (ids_have(&plan->summary.selection.operations, op))
		return 0;
	operation = operation_load_header(plan->settings->root, op);
	found = operation && operation_is_repair(operation);
	operation_free(operation);
	operation = found ? operation_load_totals(plan->settings->root, op) : NULL;
	found = operation && operation->summary.moved > 0;
	operation_free(operation);
	return found;
}

// Visits the operations that came between or after the span's, and may have touched the same paths.
static int each_later(struct plan *plan, int (*visit)(uint64_t op, void *plan))
{
	const struct timeline *timeline = &plan->net.timeline;
	const struct ids *span = &plan->summary.selection.operations;
	char *scope = strdup(timeline->sources[0].operation->summary.path);
	int result;

	if (!scope)
		return -1;
	for (size_t i = 1; i < timeline->source_count; i++)
		scope[path_common_length(scope, timeline->sources[i].operation->summary.path)] =
			'\0';
	result = catalog_search_ids(
		timeline->root,
		&(struct query){ .path = scope, .after = span->items[span->count - 1] }, visit,
		plan);
	free(scope);
	return result;
}

static int take_journal(uint64_t op, struct reader reader, void *context)
{
	struct plan *plan = context;

	return timeline_add_open(&plan->net.timeline, op, reader, is_in_span, plan);
}

// Choosing the span may have filled the timeline already.
static int load(struct plan *plan, bool with_later)
{
	const struct ids *operations = &plan->summary.selection.operations;
	struct timeline *timeline = &plan->net.timeline;

	for (size_t i = timeline->source_count; i < operations->count; i++)
		if (timeline_add(timeline, operations->items[i], is_in_span, plan) < 0)
			return -1;
	for (size_t i = 0; i < timeline->source_count; i++)
		plan->summary.undone_by = MAX(plan->summary.undone_by,
					      timeline->sources[i].operation->summary.undone_by);
	if (with_later && timeline->source_count > 0 && each_later(plan, add_later) < 0)
		return -1;
	return net_build(&plan->net);
}

static int add_step(struct plan *plan, const struct operation *operation)
{
	plan->summary.run = operation->header.run;
	return ids_add(&plan->steps, operation_step(operation));
}

static int count_entries(struct plan *plan)
{
	struct plan_summary *summary = &plan->summary;
	const struct net *net = &plan->net;
	uint32_t source = UINT32_MAX;

	for (uint32_t number = 1; number < net->timeline.count; number++) {
		const struct event *event = &net->timeline.events[number];

		if (!(event->flags & EVENT_IN_SPAN) || !net_is(net, event->node, NODE_SELECTED))
			continue;
		if (net_is(net, event->node, NODE_REMOTE))
			summary->remote++;
		else
			summary->local += plan_is_undone(plan, event->node);
		if (event->source != source &&
		    add_step(plan, timeline_operation(&net->timeline, number)) < 0)
			return -1;
		source = event->source;
	}
	ids_sort(&plan->steps);
	summary->steps = plan->steps.items;
	summary->step_count = plan->steps.count;
	return 0;
}

static void clear(struct plan *plan)
{
	net_clear(&plan->net);
	free(plan->paths.paths);
	blob_cache_clear(&plan->blobs);
	map_clear(&plan->writers);
	map_clear(&plan->restored_paths);
	map_clear(&plan->last_on_inode);
	map_clear(&plan->interim);
	map_clear(&plan->lost_interim);
	map_clear(&plan->linked);
	map_clear(&plan->waivers);
	map_clear(&plan->remade);
	map_clear(&plan->ends);
	for (size_t i = 0; i < plan->substitute_count; i++) {
		free(plan->substitutes[i].path);
		free(plan->substitutes[i].bytes);
	}
	free(plan->substitutes);
	free(plan->accounts);
	free(plan->dependencies);
	free(plan->changes);
	free(plan->steps.items);
	*plan = (struct plan){ plan->settings, plan->span, plan->flags,
			       .summary.selection = plan->summary.selection,
			       .net.timeline.root = plan->settings->root };
}

static int assess(struct plan *plan, bool with_later)
{
	if (path_set_init(&plan->paths, plan->span->paths, plan->span->path_count) < 0 ||
	    load(plan, with_later) < 0)
		return -1;
	dependencies_form_groups(plan);
	select_nodes(plan);
	if (plan->flags & PLAN_HISTORY) {
		dependencies_begin_round(plan);
		return net_check(&plan->net);
	}
	writers_list(&plan->writers);
	writers_list_mapped(&plan->writers);
	trace_nodes(plan);
	locked_open(plan);
	while (dependencies_begin_round(plan))
		conflicts_check(plan);
	locked_close(plan);
	dependencies_spread_obstacles(plan);
	slots_reuse_remade(plan);
	return net_check(&plan->net);
}

// Most spans are as they were left, which the disk shows without a look at any later journal.
static int complete(struct plan *plan, bool busy)
{
	int64_t time;

	// So that whatever is written from now on has a later time than all that the plan has seen.
	if (busy)
		usleep(FILE_TIME_LAG / 1000);
	time = sys_clock(CLOCK_REALTIME_COARSE);
	if (assess(plan, false) < 0)
		return -1;
	// But where an undo has moved a directory, the span's paths may lead to other files by now.
	if (plan->wants_later ||
	    (!(plan->flags & PLAN_HISTORY) && plan->net.timeline.source_count > 0 &&
	     each_later(plan, is_undo_of_move) > 0)) {
		clear(plan);
		if (assess(plan, true) < 0)
			return -1;
	}
	if (changes_list(plan) < 0 || count_entries(plan) < 0)
		return -1;
	plan->busy = busy;
	plan->time = time;
	return net_check(&plan->net);
}

int plan_refresh(struct plan *plan)
{
	bool busy = runs_settle(plan->settings);

	clear(plan);
	if (complete(plan, busy) < 0)
		return -1;
	changes_describe(plan);
	return 0;
}

// Whether the step before it is what the user means. One with nothing but losses for good is
// named as passed over.
static bool is_to_pass(const struct plan *plan, uint64_t *passed_over)
{
	const struct plan_summary *summary = &plan->summary;

	if (plan->span->kind != SPAN_LATEST_STEP || summary->selection.operations.count == 0 ||
	    summary->undoable_work + summary->refused > 0)
		return false;
	if (summary->unrecoverable > 0 && !*passed_over)
		*passed_over = summary->selection.id;
	return true;
}

struct plan *plan_new(const struct settings *settings, const struct span *span,
		      enum plan_flags flags, uint64_t *missing, struct fault *fault)
{
	struct plan *plan = malloc(sizeof(*plan));
	struct selection *selection;
	uint64_t before = 0, passed_over = 0;

	*missing = 0;
	if (!plan) {
		fault_errno(fault, "cannot plan the undo");
		return NULL;
	}
	*plan = (struct plan){ settings, span,
			       .flags = flags & PLAN_HISTORY ? flags | PLAN_QUICK : flags };
	selection = &plan->summary.selection;
	if (!(flags & PLAN_HISTORY))
		runs_settle(settings);
	do {
		selection_clear(selection);
		clear(plan);
		*selection = (struct selection){ .take = take_journal, .context = plan };
		if (span_select(settings->root, span, before, selection, fault) < 0)
			goto failed;
		if (selection->was_edited)
			clear(plan);
		if (complete(plan, false) < 0) {
			fault_errno(fault, "cannot read the trash");
			goto failed;
		}
		before = selection->id;
		if (!passed_over)
			passed_over = selection->passed_over;
	} while (is_to_pass(plan, &passed_over));
	selection->passed_over = passed_over;
	return plan;
failed:
	*missing = selection->missing;
	plan_free(plan);
	return NULL;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	clear(plan);
	selection_clear(&plan->summary.selection);
	free(plan);
}

const char *plan_root(const struct plan *plan)
{
	return plan->settings->root;
}

const struct plan_summary *plan_summary(const struct plan *plan)
{
	return &plan->summary;
}
