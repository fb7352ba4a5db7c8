// SPDX-License-Identifier: MIT
// The six operations that change something: plan, approval, execution.
#include "policy/gate/consent.h"
#include "policy/gate/methods.h"
#include "policy/gate/storage/execute.h"

#include <stdlib.h>

static enum consent ask_user(struct storage_plan *plan, int64_t deadline)
{
	char digest[DIGEST_TEXT_SIZE];

	return plan_digest(plan, digest) < 0 ? CONSENT_REFUSED
					     : plan_ask(plan, digest, plan_details(plan), deadline);
}

// Leaves a plan that may be carried out, or that is only to be shown.
static int plan_and_ask(struct storage_plan *plan, struct request *request, enum action action)
{
	int64_t deadline = 0;

	for (;;) {
		enum consent consent;

		if (plan_make(plan, request, action, request->arguments) < 0)
			return -1;
		if (wire_flag(request->arguments, "dry_run")) {
			request->verdict = "dry-run";
			return 0;
		}
		if (plan->automatic) {
			request->verdict = "auto";
			return 0;
		}
		if (deadline == 0)
			deadline = consent_deadline(request);
		consent = ask_user(plan, deadline);
		if (consent != CONSENT_STALE)
			return consent == CONSENT_GIVEN ? 0 : -1;
		plan_clear(plan);
	}
}

static void add_words(cJSON *result, const char *key, char *words)
{
	cJSON_AddStringToObject(result, key, words ? words : "");
	free(words);
}

static cJSON *describe(const struct storage_plan *plan)
{
	const struct request *request = plan->request;
	cJSON *result = cJSON_CreateObject();

	add_words(result, "summary", plan_summary(plan));
	add_words(result, "undo", plan_undo_words(plan));
	cJSON_AddBoolToObject(result, "undoable", plan->undoable);
	cJSON_AddBoolToObject(result, "dry_run", wire_flag(request->arguments, "dry_run"));
	cJSON_AddBoolToObject(result, "needs_approval", !plan->automatic);
	cJSON_AddNumberToObject(result, "files", (double)plan->files);
	cJSON_AddNumberToObject(result, "bytes", (double)plan->bytes);
	cJSON_AddNumberToObject(result, "replaced", (double)plan->replaced);
	cJSON_AddNumberToObject(result, "skipped", (double)(plan->skipped + plan->links_left));
	cJSON_AddItemToObject(result, "items", plan_items(plan));
	request_add_ids(result, request);
	return result;
}

static int carry_out(struct storage_plan *plan)
{
	struct request *request = plan->request;
	char *summary = plan_summary(plan);

	request->tally.total_files = plan->files;
	request->tally.total_bytes = (plan->action == ACTION_DELETE ? 0 : plan->bytes) +
				     (plan->over_limit ? 0 : plan->victim_bytes);
	if (plan->action != ACTION_MKDIR)
		request_begin_job(request, summary ? summary : request->method);
	free(summary);
	return execute(plan);
}

static int read_content_type(struct request *request, struct storage_metadata *metadata)
{
	const char *type = wire_string(request->arguments, "content_type");

	for (const char *at = type; *at; at++)
		if (*at < ' ' || *at > '~')
			return fault_set(&request->fault, FAULT_USAGE,
					 "a content type is plain ASCII, such as text/html");
	if (*type && storage_metadata_add(metadata, "content-type", type) < 0)
		return fault_errno(&request->fault, "cannot upload");
	return 0;
}

cJSON *method_change(struct request *request, enum action action)
{
	struct storage_metadata metadata = { 0 };
	struct storage_plan plan = { 0 };
	cJSON *result = NULL;

	if (read_content_type(request, &metadata) == 0 &&
	    plan_and_ask(&plan, request, action) == 0) {
		plan.metadata = &metadata;
		if (wire_flag(request->arguments, "dry_run") || carry_out(&plan) == 0)
			result = describe(&plan);
	}
	plan_clear(&plan);
	storage_metadata_clear(&metadata);
	return result;
}
