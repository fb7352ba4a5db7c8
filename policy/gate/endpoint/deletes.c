// SPDX-License-Identifier: MIT
// DeleteObject and DeleteObjects, as ordinary delete plans. A key that is not there is reported as
// deleted, as S3 does, but no delete is sent: it could take an object that was never kept.
#include "backends/s3/xml.h"
#include "policy/gate/endpoint/call.h"
#include "policy/gate/endpoint/documents.h"
#include "policy/gate/storage/execute.h"

#include <stdlib.h>

struct deletion {
	struct s3_call *call;
	const char **keys; // those that the rules allow
	size_t count;
};

static int look_at_target(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	bool known = step->source.path || plan->targets_listed;
	int result = known ? 0 : call_look(&plan->from, step->target, &step->source, fault);

	free(step->target);
	step->target = NULL;
	if (result == 0 && step->source.directory && step->source.size > 0)
		return fault_set(
			fault, FAULT_DENIED,
			"%s ends in a slash but holds bytes, which cannot be kept; ask the "
			"user to delete it",
			site_shown(&plan->from, step->source.path));
	return result;
}

static void list_keys(struct storage_plan *plan, const struct deletion *deletion)
{
	struct storage_entry *found = calloc(deletion->count + 1, sizeof(*found));

	if (found && site_find_listed(&plan->from, deletion->keys, deletion->count, found))
		plan->targets_listed = true;
	for (size_t i = 0; found && i < plan->count; i++)
		plan->steps[i].source = found[i];
	free(found);
}

static int fill(struct storage_plan *plan, void *context)
{
	const struct deletion *deletion = context;
	size_t found = 0;

	for (size_t i = 0; i < deletion->count; i++) {
		struct plan_step *step = plan_add_step(plan);

		if (!step)
			return -1;
		step->target = strdup(deletion->keys[i]);
		if (!step->target)
			return fault_errno(&plan->request->fault, "cannot plan");
	}
	if (site_connect(&plan->from) < 0)
		return -1;
	list_keys(plan, deletion);
	if (execute_each(plan, look_at_target) < 0)
		return -1;
	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].source.path)
			plan->steps[found++] = plan->steps[i];
	plan->count = found;
	if (found == 1 && deletion->call->operation == S3_DELETE_OBJECT)
		return call_check_conditions(deletion->call, &plan->from, &plan->steps->source);
	return 0;
}

int serve_delete(struct s3_call *call)
{
	const char *key = call->head.name.key;
	struct storage_plan plan;
	int result = -1;

	plan_begin(&plan, &call->request, ACTION_DELETE);
	if (call_open_site(call, &plan.from, &call->head.name, plan.action, REACH_WRITE) == 0 &&
	    call_permit(&plan, &plan.from, key, REACH_WRITE) == 0)
		result = call_carry_out(call, &plan, fill, &(struct deletion){ call, &key, 1 });
	call->reply.status = 204;
	plan_clear(&plan);
	return result;
}

static void write_failure(FILE *out, const char *key, struct fault *fault)
{
	struct refusal refusal = { .fault = fault };

	refusal_complete(&refusal);
	fputs("<Error>", out);
	xml_write(out, "Key", key);
	error_write(out, &refusal);
	fputs("</Error>", out);
}

// Leaves the allowed keys in `deletion`, and writes an error for each other.
static void sort_out(struct storage_plan *plan, const struct delete_list *list,
		     struct deletion *deletion, FILE *out)
{
	struct s3_call *call = deletion->call;
	struct fault *fault = &call->request.fault;
	cJSON *keys = cJSON_AddArrayToObject(call->arguments, "keys");
	cJSON *refused = cJSON_AddArrayToObject(call->arguments, "refused");

	for (const struct delete_item *item = list->items; item < list->items + list->count;
	     item++) {
		if (item->qualified)
			fault_set(fault, FAULT_DENIED,
				  "a delete by version or on a condition is not served; name the "
				  "key alone, or ask the user");
		if (item->qualified || call_permit(plan, &plan->from, item->key, REACH_WRITE) < 0) {
			write_failure(out, item->key, fault);
			cJSON_AddItemToArray(refused, cJSON_CreateString(item->key));
		} else {
			deletion->keys[deletion->count++] = item->key;
			cJSON_AddItemToArray(keys, cJSON_CreateString(item->key));
		}
	}
}

// The steps are in the order of the keys, less those that were not there.
static void write_outcomes(const struct storage_plan *plan, const struct deletion *deletion,
			   bool quiet, FILE *out)
{
	size_t next = 0;

	for (size_t i = 0; i < deletion->count; i++) {
		const char *key = deletion->keys[i];
		const struct plan_step *step = NULL;

		if (next < plan->count && strcmp(plan->steps[next].source.path, key) == 0)
			step = &plan->steps[next++];
		if (step && step->outcome != STEP_DONE) {
			write_failure(out, key,
				      step->failure ? step->failure : &plan->request->fault);
		} else if (!quiet) {
			fputs("<Deleted>", out);
			xml_write(out, "Key", key);
			fputs("</Deleted>", out);
		}
	}
}

// The plan is shown as one of the directory that holds all its keys.
static void narrow_to_common_directory(char *path, const struct deletion *deletion)
{
	size_t length = strlen(path);

	for (size_t i = 0; i < deletion->count; i++)
		while (length > 0 &&
		       (path[length - 1] != '/' || strncmp(path, deletion->keys[i], length) != 0))
			length--;
	path[length] = '\0';
}

static int delete_listed(struct s3_call *call, struct storage_plan *plan,
			 const struct delete_list *list)
{
	const char *keys[STORAGE_MOST_ENTRIES];
	struct deletion deletion = { call, keys, 0 };
	FILE *out = call_begin_document(call);
	int result = 0;

	if (!out)
		return -1;
	fputs("<DeleteResult " S3_NAMESPACE ">", out);
	sort_out(plan, list, &deletion, out);
	if (deletion.count > 0) {
		call->request.fault.code = FAULT_NONE;
		narrow_to_common_directory(plan->from.path, &deletion);
		result = call_approve(call, plan, fill, &deletion);
	}
	// From here on a failure is reported for each key, in a reply that succeeds.
	if (result == 0 && deletion.count > 0) {
		plan->goes_on = true;
		execute(plan);
		write_outcomes(plan, &deletion, list->quiet, out);
	}
	fputs("</DeleteResult>", out);
	return call_end_document(call, out) < 0 ? -1 : result;
}

int serve_delete_objects(struct s3_call *call)
{
	struct delete_list list = { 0 };
	struct storage_plan plan;
	int result = delete_list_parse(&list, call->body, call->payload.size, &call->refusal);

	plan_begin(&plan, &call->request, ACTION_DELETE);
	if (result == 0) {
		const struct object_name first = { call->head.name.bucket, list.items->key };

		result = call_open_site(call, &plan.from, &first, plan.action, REACH_WRITE);
	}
	if (result == 0)
		result = delete_listed(call, &plan, &list);
	plan_clear(&plan);
	delete_list_clear(&list);
	return result;
}
