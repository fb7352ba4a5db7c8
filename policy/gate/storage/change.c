// SPDX-License-Identifier: MIT
// The methods that change something: plan, approval, execution. A batch is several requests of one
// command, which are all planned, and approved together, before any is carried out.
#include "common/hash.h"
#include "common/shown.h"
#include "policy/gate/consent.h"
#include "policy/gate/methods.h"
#include "policy/gate/storage/execute.h"
#include "policy/gate/workers.h"

#include <stdlib.h>

struct operand {
	enum action action;
	const cJSON *arguments;
};

struct batch {
	struct request *request;
	const struct operand *operands;
	struct storage_plan *plans;
	size_t count;
	bool dry_run, needs_approval;
	atomic_size_t refusing_line;
};

static int check_content_type(struct request *request, const cJSON *arguments)
{
	for (const char *at = wire_string(arguments, "content_type"); *at; at++)
		if (*at < ' ' || *at > '~')
			return fault_set(&request->fault, FAULT_USAGE,
					 "a content type is plain ASCII, such as text/html");
	return 0;
}

// Each plan knows only what was there before the command, so no two may write one file.
static int claim_targets(const struct storage_plan *plan, struct map *claimed)
{
	for (size_t i = 0; i < plan->count; i++) {
		const struct plan_step *step = &plan->steps[i];
		const char *place = plan->to.section ? plan->to.section->name : plan->local;
		uint64_t key;

		if (!step->target || step->source.directory ||
		    (!plan->to.section && !*step->target))
			continue;
		key = hash_bytes(hash_of_string(place), step->target, strlen(step->target));
		if (map_get(claimed, key))
			return fault_set(
				&plan->request->fault, FAULT_EXISTS,
				"two of the sources would both become %s; send them to different directories",
				plan->to.section ? site_shown(&plan->to, step->target)
						 : shown(step->target));
		if (map_set(claimed, key, 1) < 0)
			return fault_errno(&plan->request->fault, "cannot plan");
	}
	return 0;
}

// Plans every operand but the first. Its own copy of the request takes the failure.
static int make_further_plan(size_t index, void *context, struct fault *fault)
{
	struct batch *batch = context;
	struct request *request = batch->request;
	struct request own = { .parent = request,
			       .gate = request->gate,
			       .config = request->config,
			       .author = request->author,
			       .arguments = request->arguments };
	const struct operand *operand = &batch->operands[index + 1];
	struct storage_plan *plan = &batch->plans[index + 1];
	int result = plan_make_part(plan, &own, operand->action, operand->arguments, index + 1);

	plan->request = plan->from.request = plan->to.request = request;
	*fault = own.fault;
	if (result < 0)
		batch->refusing_line = own.rule_line;
	return result;
}

// Whether two URLs, or two absent ones, are written with the same section.
static bool name_same_section(const char *a, const char *b)
{
	const char *name = strstr(a, "://");
	size_t length = name ? (size_t)(name - a) + 3 + strcspn(name + 3, "/") : 0;

	return strncmp(a, b, length) == 0 && (!b[length] || (length > 0 && b[length] == '/'));
}

// Many single files, as a shell's wildcard gives them, cost only their round trips.
static size_t count_planners(const struct batch *batch)
{
	static const char *const keys[] = { "url", "source", "destination" };

	if (batch->plans->recursive)
		return 1;
	for (size_t i = 0; i < batch->count; i++) {
		const cJSON *arguments = batch->operands[i].arguments;

		for (size_t j = 0; j < COUNT_OF(keys); j++)
			if (!name_same_section(wire_string(batch->operands->arguments, keys[j]),
					       wire_string(arguments, keys[j])))
				return 1;
	}
	return plan_workers(batch->plans, batch->count);
}

static int make_plans(struct batch *batch)
{
	struct request *request = batch->request;
	struct map claimed = { 0 };
	int result = 0;

	for (size_t i = 0; i < batch->count; i++)
		if (check_content_type(request, batch->operands[i].arguments) < 0)
			return -1;
	if (plan_make_part(batch->plans, request, batch->operands->action,
			   batch->operands->arguments, 0) < 0)
		return -1;
	if (workers_run(request, count_planners(batch), batch->count - 1, make_further_plan,
			batch) < 0) {
		request->rule_line = batch->refusing_line;
		return -1;
	}
	for (size_t i = 0; batch->count > 1 && i < batch->count && result == 0; i++)
		result = claim_targets(&batch->plans[i], &claimed);
	map_clear(&claimed);
	if (result < 0 || plan_count_all(batch->plans, batch->count, NULL) < 0)
		return -1;
	batch->needs_approval = false;
	for (size_t i = 0; i < batch->count; i++)
		batch->needs_approval |= !batch->plans[i].automatic;
	return 0;
}

// The same, in place of any plans from before a wait for approval.
static int renew_plans(struct batch *batch)
{
	struct storage_plan *earlier = batch->plans, *fresh = calloc(batch->count, sizeof(*fresh));
	int result;

	if (!fresh)
		return fault_errno(&batch->request->fault, "cannot plan");
	batch->plans = fresh;
	result = make_plans(batch);
	for (size_t i = 0; i < batch->count; i++) {
		if (result == 0)
			plan_keep_sizes(&fresh[i], &earlier[i]);
		plan_clear(&earlier[i]);
	}
	free(earlier);
	return result;
}

// Fails as the real request would, wherever that can be known beforehand.
static int rehearse(struct batch *batch)
{
	int known = batch->needs_approval ? plan_recall(batch->plans, batch->count) : 0;

	batch->request->verdict = "dry-run";
	batch->needs_approval &= known == 0;
	for (size_t i = 0; i < batch->count && known >= 0; i++)
		if (execute_check_skipped(&batch->plans[i], "would be done") < 0)
			return -1;
	return known < 0 ? -1 : 0;
}

// Leaves plans that may be carried out, or that are only to be shown.
static int plan_and_ask(struct batch *batch)
{
	enum consent consent = CONSENT_STALE;
	int64_t deadline = 0;

	while (consent == CONSENT_STALE) {
		if (renew_plans(batch) < 0)
			return -1;
		if (batch->dry_run)
			return rehearse(batch);
		if (!batch->needs_approval) {
			batch->request->verdict = "auto";
			return 0;
		}
		if (deadline == 0)
			deadline = consent_deadline(batch->request);
		consent = plan_seek(batch->plans, batch->count, deadline);
	}
	return consent == CONSENT_GIVEN ? 0 : -1;
}

static int carry_out(struct batch *batch)
{
	struct request *request = batch->request;
	char *summary = plan_summary(batch->plans, batch->count);

	for (const struct storage_plan *plan = batch->plans; plan < batch->plans + batch->count;
	     plan++) {
		request->tally.total_files += plan->files + plan->extras;
		request->tally.total_bytes +=
			(plan->action == ACTION_DELETE ? 0 : plan->bytes) + plan->kept_bytes;
	}
	if (batch->plans->action != ACTION_MKDIR)
		request_begin_job(request, summary ? summary : request->method);
	free(summary);
	return execute_all(batch->plans, batch->count);
}

static void add_words(cJSON *result, const char *key, char *words)
{
	cJSON_AddStringToObject(result, key, words ? words : "");
	free(words);
}

static cJSON *describe(const struct batch *batch, const struct storage_plan *plan)
{
	cJSON *result = cJSON_CreateObject();

	add_words(result, "summary", plan_summary(plan, 1));
	add_words(result, "undo", plan_undo_words(plan, 1));
	cJSON_AddBoolToObject(result, "undoable", plan->undoable);
	cJSON_AddBoolToObject(result, "dry_run", batch->dry_run);
	cJSON_AddBoolToObject(result, "needs_approval", batch->needs_approval);
	cJSON_AddNumberToObject(result, "files", (double)plan->files);
	cJSON_AddNumberToObject(result, "bytes", (double)plan->bytes);
	cJSON_AddNumberToObject(result, "replaced", (double)plan->replaced);
	if (plan->sync)
		cJSON_AddNumberToObject(result, "deleted", (double)plan->extras);
	cJSON_AddNumberToObject(result, "skipped", (double)(plan->skipped + plan->links_left));
	cJSON_AddItemToObject(result, "items", plan_items(plan));
	request_add_ids(result, batch->request);
	return result;
}

// Returns an array with a result for each operand.
static cJSON *run_batch(struct request *request, const struct operand *operands, size_t count)
{
	struct batch batch = { request, operands, calloc(count, sizeof(*batch.plans)),
			       .count = count };
	cJSON *results = NULL;

	if (!batch.plans)
		return NULL;
	for (size_t i = 0; i < count; i++)
		batch.dry_run |= wire_flag(operands[i].arguments, "dry_run");
	if (plan_and_ask(&batch) == 0 && (batch.dry_run || carry_out(&batch) == 0))
		results = cJSON_CreateArray();
	for (size_t i = 0; i < count; i++) {
		if (results)
			cJSON_AddItemToArray(results, describe(&batch, &batch.plans[i]));
		plan_clear(&batch.plans[i]);
	}
	free(batch.plans);
	return results;
}

cJSON *method_change(struct request *request, enum action action)
{
	cJSON *results = run_batch(request, &(struct operand){ action, request->arguments }, 1);
	cJSON *result = cJSON_DetachItemFromArray(results, 0);

	cJSON_Delete(results);
	return result;
}

static int read_operand(struct request *request, const cJSON *item, struct operand *operand)
{
	const struct method *method = method_find(wire_string(item, "operation"));

	if (!method || method->run != method_change)
		return fault_set(&request->fault, FAULT_USAGE,
				 "a batch takes only changes to remote files");
	*operand = (struct operand){ method->action, wire_member(item, "arguments") };
	return signature_check(&method->signature, operand->arguments, &request->fault);
}

cJSON *method_batch(struct request *request, enum action action)
{
	const cJSON *requests = wire_member(request->arguments, "requests"), *item;
	struct operand *operands =
		calloc((size_t)cJSON_GetArraySize(requests) + 1, sizeof(*operands));
	cJSON *results = NULL, *result = NULL;
	size_t count = 0;

	(void)action;
	for (item = requests->child;
	     operands && item && read_operand(request, item, &operands[count]) == 0;
	     item = item->next)
		count++;
	if (!requests->child)
		fault_set(&request->fault, FAULT_USAGE, "the batch is empty");
	else if (!item)
		results = run_batch(request, operands, count);
	if (results) {
		result = cJSON_CreateObject();
		cJSON_AddItemToObject(result, "results", results);
	}
	free(operands);
	return result;
}
