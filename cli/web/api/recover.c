// SPDX-License-Identifier: MIT
// Undo, its plan, and restore.
#include "cli/recover.h"
#include "cli/output/describe.h"
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>

#define MOST_PROBLEMS 50

struct web_recovery {
	struct recovery recovery;
	struct service *service;
	cJSON *problems;
};

static void note_progress(size_t done, size_t total, void *context)
{
	service_progress(done, total, ((struct web_recovery *)context)->service);
}

static void note_problem(const char *path, const struct fault *reason, void *context)
{
	cJSON *problems = ((struct web_recovery *)context)->problems, *problem;

	if (cJSON_GetArraySize(problems) >= MOST_PROBLEMS)
		return;
	problem = json_fault(reason);
	json_add_name(problem, "path", path);
	cJSON_AddItemToArray(problems, problem);
}

static void note_event(const cJSON *event, void *context)
{
	if (strcmp(wire_string(event, "event"), "progress") == 0)
		note_progress(wire_count(event, "bytes"), wire_count(event, "total_bytes") + 1,
			      context);
}

// Only the user has the token, so the call itself is the approval. The rules still apply.
static void begin(struct web_recovery *web, struct api_request *request)
{
	*web = (struct web_recovery){
		{ &request->service->context->settings,
		  { note_progress, note_problem, .context = web },
		  .gate = { .confirmed = true, .observer = note_event, .context = web } },
		request->service,
		cJSON_CreateArray()
	};
}

static cJSON *end(struct web_recovery *web, struct api_request *request)
{
	const struct recovery *recovery = &web->recovery;
	cJSON *reply = json_totals(&recovery->outcome);

	service_end_change(web->service);
	cJSON_AddItemToObject(reply, "problems", web->problems);
	json_add_id(reply, "remote_id", recovery->outcome.remote_op, 0);
	if (recovery->gate_failed)
		cJSON_AddItemToObject(reply, "remote_error", json_fault(&recovery->fault));
	else if (recovery->fault.code)
		request->fault = recovery->fault;
	return reply;
}

// `newest` leaves out what a run has done since its plan was shown.
static bool make_plan(struct plan *plan, struct api_request *request)
{
	struct span span = { .kind = SPAN_RUN };
	uint64_t op = 0;

	*plan = (struct plan){ 0 };
	if (!request_id(request, "op", &op) || !request_id(request, "run", &span.id) ||
	    !request_id(request, "newest", &span.newest))
		return false;
	if (!op == !span.id) {
		request_fail(request, FAULT_USAGE, "give either op or run");
		return false;
	}
	if (op)
		span = (struct span){ SPAN_IDS, &op, .id_count = 1 };
	return trash_plan(plan, &request->service->context->settings, &span, &request->fault) == 0;
}

static cJSON *step_json(const struct kept *kept)
{
	cJSON *step = item_json(kept);
	struct statx today;

	cJSON_AddBoolToObject(step, "occupied",
			      !item_is_remote(kept) && path_stat(kept->entry.path, &today) == 0 &&
				      !(S_ISDIR(today.stx_mode) && S_ISDIR(kept->entry.mode)));
	return step;
}

static cJSON *plan_json(const struct plan *plan, size_t limit)
{
	cJSON *reply = cJSON_CreateObject(), *steps = cJSON_AddArrayToObject(reply, "steps");
	uint64_t newest = 0;
	size_t total = 0, remote = 0;

	// Scratch comes last, lest it crowd out what matters.
	for (int precious = 1; precious >= 0; precious--)
		for (size_t i = 0; i < plan->entry_count; i++)
			if (describe_is_listed(plan->entries[i], true) &&
			    plan->entries[i]->precious == precious && total++ < limit)
				cJSON_AddItemToArray(steps, step_json(plan->entries[i]));
	for (size_t i = 0; i < plan->entry_count; i++)
		remote += item_is_remote(plan->entries[i]);
	for (size_t i = 0; i < plan->count; i++)
		if (plan->operations[i]->id > newest)
			newest = plan->operations[i]->id;
	json_add_count(reply, "total", total);
	json_add_count(reply, "remote", remote);
	json_add_id(reply, "newest", newest, 0);
	return reply;
}

cJSON *api_plan(struct api_request *request)
{
	struct web_recovery web;
	cJSON *reply = NULL;
	struct plan plan;
	size_t limit;

	if (!request_limit(request, &limit))
		return NULL;
	if (make_plan(&plan, request)) {
		begin(&web, request);
		trash_preview(&plan, &web.recovery.observer, &web.recovery.outcome);
		reply = plan_json(&plan, limit);
		json_add_count(reply, "failed", web.recovery.outcome.problems);
		cJSON_AddItemToObject(reply, "problems", web.problems);
	}
	trash_plan_clear(&plan);
	return reply;
}

cJSON *api_undo(struct api_request *request)
{
	struct web_recovery web;
	struct plan plan;

	begin(&web, request);
	if (make_plan(&plan, request))
		recover_undo(&web.recovery, &plan);
	trash_plan_clear(&plan);
	return end(&web, request);
}

// Returns the real path for a copy, to be freed, or fails the request.
static char *find_target(struct api_request *request, const char *word)
{
	const char *home = text_starts_with(word, "~/") ? request->service->home : NULL;
	char *typed, *to = NULL;

	if (!home && *word != '/') {
		request_fail(request, FAULT_USAGE,
			     "give the copy a full path, starting with / or ~/");
		return NULL;
	}
	if (asprintf(&typed, "%s%s", home ? home : "", home ? word + 1 : word) >= 0) {
		to = resolve_name(typed);
		free(typed);
	}
	if (!to)
		request_fail_errno(request, errno, "cannot resolve", word);
	return to;
}

cJSON *api_restore(struct api_request *request)
{
	const char *word = request_text(request, "to");
	char *to = word ? find_target(request, word) : NULL;
	struct versions versions = { 0 };
	struct web_recovery web;
	struct item item = { 0 };

	begin(&web, request);
	if (!request->fault.code && item_open(&item, request) && !item.kept)
		request_fail(request, FAULT_USAGE, "an operation is undone, not restored");
	if (!request->fault.code && trash_choose(&versions, request->service->root, item.path,
						 item.id, &request->fault) == 0)
		recover_version(&web.recovery, &versions, to);
	trash_versions_clear(&versions);
	item_close(&item);
	free(to);
	return end(&web, request);
}
