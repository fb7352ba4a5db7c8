// SPDX-License-Identifier: MIT
// The net change of a run, a turn or a step, grouped as by `belay status`, and the diffs of one of
// its changes.
#include "cli/discarded.h"
#include "cli/output/history.h"
#include "cli/web/excerpt.h"
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "cli/web/subject.h"
#include "common/array.h"

#include <stdlib.h>

// Of each group but the one that is being paged through.
#define FIRST_FEW 8
#define FILES_ON_PAGE 10

static const char *const group_names[GROUP_COUNT] = {
	[GROUP_LOST_REMOVED] = "lost_removed",
	[GROUP_DISCARDED] = "discarded",
	[GROUP_LOST_CHANGED] = "lost_changed",
	[GROUP_FINAL] = "final",
	[GROUP_TIDIED] = "tidied",
	[GROUP_REMOVED] = "removed",
	[GROUP_CHANGED] = "changed",
	[GROUP_MOVED] = "moved",
	[GROUP_CREATED] = "created",
};

// Where a change stands in the plan, and in the reply.
struct rank {
	size_t index;
	enum change_group group;
	uint64_t weight;
	bool shown;
	cJSON *object;
};

struct review {
	bool all;
	const char *paged; // a group's name, or NULL
	size_t offset, limit;
	struct rank *ranks;
	size_t count, visited, hidden;
	size_t totals[GROUP_COUNT];
	cJSON *lists[GROUP_COUNT];
};

static bool is_listed(const struct review *review, const struct change *change)
{
	return review->all || change->class == CLASS_WORK;
}

// The largest removal comes first, however long ago it was.
static int rank_change(const struct change *change, void *context)
{
	struct review *review = context;
	struct rank *rank;

	if (!is_listed(review, change)) {
		review->hidden++;
		return 0;
	}
	rank = ARRAY_PUSH(review->ranks, review->count);
	if (!rank)
		return -1;
	*rank = (struct rank){ review->count - 1, history_group(change),
			       .weight = change->kind == CHANGE_REMOVED
						 ? change->size + change->files
						 : 0 };
	return 0;
}

static int by_index(const void *a, const void *b)
{
	const struct rank *left = a, *right = b;

	return (left->index > right->index) - (left->index < right->index);
}

static int by_weight(const void *a, const void *b)
{
	const struct rank *left = a, *right = b;

	if (left->weight == right->weight)
		return by_index(a, b);
	return left->weight < right->weight ? 1 : -1;
}

// Counts one more in the group, and tells whether it belongs in the reply.
static bool take(struct review *review, enum change_group group)
{
	size_t place = review->totals[group]++;

	if (!review->paged || strcmp(review->paged, group_names[group]) != 0)
		return place < FIRST_FEW;
	return place >= review->offset && place - review->offset < review->limit;
}

static int describe_change(const struct change *change, void *context)
{
	struct review *review = context;
	struct rank *rank;

	if (!is_listed(review, change) || review->visited == review->count)
		return 0;
	rank = &review->ranks[review->visited++];
	if (rank->shown)
		rank->object = subject_change_json(change);
	return 0;
}

// Two passes, so that only what is shown becomes JSON.
static int add_changes(struct review *review, struct plan *plan)
{
	int result = plan_each_change(plan, rank_change, review);

	if (result < 0 || review->count == 0)
		return result;
	qsort(review->ranks, review->count, sizeof(*review->ranks), by_weight);
	for (size_t i = 0; i < review->count; i++)
		review->ranks[i].shown = take(review, review->ranks[i].group);
	qsort(review->ranks, review->count, sizeof(*review->ranks), by_index);
	result = plan_each_change(plan, describe_change, review);
	qsort(review->ranks, review->count, sizeof(*review->ranks), by_weight);
	for (size_t i = 0; i < review->count; i++)
		cJSON_AddItemToArray(review->lists[review->ranks[i].group],
				     review->ranks[i].object);
	return result;
}

static int add_discarded(const struct change *change, void *context)
{
	struct review *review = context;

	if (take(review, GROUP_DISCARDED))
		cJSON_AddItemToArray(review->lists[GROUP_DISCARDED], subject_change_json(change));
	return 0;
}

static int add_tidying(uint64_t step, uint64_t files, uint64_t size, void *context)
{
	struct review *review = context;
	cJSON *object;

	if (!take(review, GROUP_TIDIED))
		return 0;
	object = cJSON_CreateObject();
	json_add_id(object, "step", step, 0);
	json_add_count(object, "files", files);
	json_add_count(object, "size", size);
	cJSON_AddItemToArray(review->lists[GROUP_TIDIED], object);
	return 0;
}

static void add_groups(cJSON *reply, struct review *review, struct subject *subject,
		       struct api_request *request)
{
	const struct discarded_visitor visitor = { add_discarded, add_tidying, review };
	cJSON *groups = cJSON_AddObjectToObject(reply, "groups");

	for (size_t i = 0; i < GROUP_COUNT; i++)
		review->lists[i] = cJSON_AddArrayToObject(
			cJSON_AddObjectToObject(groups, group_names[i]), "changes");
	if (add_changes(review, subject->plan) < 0 ||
	    discarded_each(&request->service->context->settings, &subject->span, subject->plan,
			   &visitor) < 0)
		request_fail_errno(request, errno, "cannot read the trash at",
				   request->service->root);
	for (size_t i = 0; i < GROUP_COUNT; i++)
		json_add_count(cJSON_GetObjectItem(groups, group_names[i]), "total",
			       review->totals[i]);
	json_add_count(reply, "hidden", review->hidden + plan_summary(subject->plan)->housekeeping);
}

// What the heading needs: the span's id, its newest step, and a turn's prompt.
static cJSON *describe_span(const struct subject *subject, const char *root)
{
	const struct plan_summary *summary = plan_summary(subject->plan);
	const struct selection *selection = &summary->selection;
	char *prompt =
		subject->span.kind == SPAN_TURN ? subject_find_prompt(root, selection->id) : NULL;
	cJSON *reply = history_summary_json(summary);

	json_add_id(reply, "id", subject->op ? subject->op : selection->id, 0);
	json_add_id(reply, "undone_by", summary->undone_by, 0);
	cJSON_AddBoolToObject(reply, "undoable",
			      summary->local + summary->remote + summary->conflicts > 0);
	if (selection->operations.count > 0)
		cJSON_AddItemToObject(
			reply, "step",
			subject_find_step(root, subject->op ? subject->op
							    : selection->operations.items[0]));
	if (prompt)
		json_add_name(reply, "prompt", prompt);
	free(prompt);
	return reply;
}

cJSON *api_review(struct api_request *request)
{
	struct review review = { .paged = request_text(request, "group") };
	struct subject subject = { .may_be_latest = true };
	cJSON *reply = NULL;

	if (request_switch(request, "all", &review.all) && request_limit(request, &review.limit) &&
	    request_number(request, "offset", &review.offset) &&
	    subject_plan(&subject, request, review.all ? PLAN_ALL : 0)) {
		reply = describe_span(&subject, request->service->root);
		add_groups(reply, &review, &subject, request);
	}
	free(review.ranks);
	subject_close(&subject);
	return reply;
}

struct file_page {
	struct plan *plan;
	size_t offset, seen;
	cJSON *files;
};

// Returns 1 when there is more than fits.
static int add_file(const struct file_state *before, const struct file_state *after, void *context)
{
	struct file_page *page = context;
	const char *path = before->path ? before->path : after->path;
	cJSON *file;

	if (page->seen++ < page->offset)
		return 0;
	if (page->seen - page->offset > FILES_ON_PAGE)
		return 1;
	file = cJSON_CreateObject();
	cJSON_AddItemToArray(page->files, file);
	json_add_name(file, "path", path);
	item_add_key(file, path);
	return excerpt_add_hunks(file, before, after);
}

static int add_files(const struct change *change, void *context)
{
	struct file_page *page = context;

	return plan_each_file(page->plan, change, add_file, page);
}

cJSON *api_files(struct api_request *request)
{
	cJSON *reply = cJSON_CreateObject();
	struct file_page page = { .files = cJSON_AddArrayToObject(reply, "files") };
	struct subject subject = { 0 };

	if (request_number(request, "offset", &page.offset) &&
	    subject_plan(&subject, request, PLAN_ALL | PLAN_QUICK)) {
		int result;

		page.plan = subject.plan;
		result = plan_each_change(page.plan, add_files, &page);
		if (result < 0)
			request_fail_errno(request, errno, "cannot compare the files in",
					   request->service->root);
		cJSON_AddBoolToObject(reply, "more", result > 0);
	}
	subject_close(&subject);
	return reply;
}
