// SPDX-License-Identifier: MIT
// Undo, its plan, and restore.
#include "cli/recover.h"
#include "cli/output/describe.h"
#include "cli/output/history.h"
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

// A span and its plan.
struct web_plan {
	struct span span;
	uint64_t op;
	struct plan *plan;
};

// `newest` leaves out what a run has done since its plan was shown. The page cannot force.
static bool make_plan(struct web_plan *made, struct api_request *request)
{
	struct span *span = &made->span;

	*made = (struct web_plan){ .span.kind = SPAN_RUN };
	if (!request_id(request, "op", &made->op) || !request_id(request, "run", &span->id) ||
	    !request_id(request, "newest", &span->newest))
		return false;
	if (!made->op == !span->id) {
		request_fail(request, FAULT_USAGE, "give either op or run");
		return false;
	}
	if (made->op)
		*span = (struct span){ SPAN_IDS, &made->op, .id_count = 1 };
	made->plan = trash_plan(&request->service->context->settings, span, 0, &request->fault);
	return made->plan;
}

struct plan_page {
	const struct recovery *recovery;
	cJSON *steps;
	size_t limit, total, remote;
};

static int add_step(const struct change *change, void *context)
{
	struct plan_page *page = context;
	char ref[KEPT_ID_SIZE];
	struct statx today;
	cJSON *step;

	if (!recover_reverses(page->recovery, change))
		return 0;
	page->remote += change->remote;
	if (page->total++ >= page->limit)
		return 0;
	step = history_change_json(change);
	cJSON_AddStringToObject(step, "ref", describe_id(ref, change->op, change->number));
	cJSON_AddBoolToObject(step, "remote", change->remote);
	cJSON_AddBoolToObject(step, "occupied",
			      !change->remote && path_stat(change->path, &today) == 0 &&
				      !(S_ISDIR(today.stx_mode) && S_ISDIR(change->mode)));
	cJSON_AddItemToArray(page->steps, step);
	return 0;
}

static cJSON *plan_json(struct api_request *request, struct plan *plan, size_t limit)
{
	const struct ids *operations = &plan_summary(plan)->selection.operations;
	cJSON *reply = cJSON_CreateObject();
	struct web_recovery web;
	struct plan_page page = { &web.recovery, cJSON_AddArrayToObject(reply, "steps"),
				  .limit = limit };

	begin(&web, request);
	if (plan_each_change(plan, add_step, &page) < 0 || recover_preview(&web.recovery, plan) < 0)
		request_fail_errno(request, errno, "cannot read the trash at",
				   request->service->root);
	json_add_count(reply, "total", page.total);
	json_add_count(reply, "remote", page.remote);
	json_add_id(reply, "newest", operations->count ? operations->items[0] : 0, 0);
	json_add_count(reply, "failed", web.recovery.outcome.problems);
	cJSON_AddItemToObject(reply, "problems", web.problems);
	return reply;
}

cJSON *api_plan(struct api_request *request)
{
	struct web_plan made = { 0 };
	cJSON *reply = NULL;
	size_t limit;

	if (request_limit(request, &limit) && make_plan(&made, request))
		reply = plan_json(request, made.plan, limit);
	plan_free(made.plan);
	return reply;
}

cJSON *api_undo(struct api_request *request)
{
	struct web_recovery web;
	struct web_plan made;

	begin(&web, request);
	if (make_plan(&made, request))
		recover_undo(&web.recovery, made.plan);
	recover_clear(&web.recovery);
	plan_free(made.plan);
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
