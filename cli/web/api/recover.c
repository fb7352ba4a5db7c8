// SPDX-License-Identifier: MIT
// Undo, its plan, and restore.
#include "backends/trash/undo/restore.h"
#include "backends/trash/undo/undo.h"
#include "cli/output/describe.h"
#include "cli/remote-undo.h"
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>

#define MOST_PROBLEMS 50

struct recovery {
	struct service *service;
	struct repair_observer observer;
	struct repair_totals totals;
	cJSON *problems;
	uint64_t remote_op; // the gate's own operation, if it is not the one in `totals`
	struct fault fault; // why the gate stopped
};

static void note_progress(size_t done, size_t total, void *context)
{
	service_progress(((struct recovery *)context)->service, done, total);
}

static void add_problem(cJSON *problems, const char *path, const char *code, const char *message)
{
	cJSON *problem;

	if (cJSON_GetArraySize(problems) >= MOST_PROBLEMS)
		return;
	problem = cJSON_CreateObject();
	json_add_name(problem, "path", path);
	cJSON_AddStringToObject(problem, "code", code);
	cJSON_AddStringToObject(problem, "message", message);
	cJSON_AddItemToArray(problems, problem);
}

static void note_problem(const char *path, int cause, void *context)
{
	add_problem(((struct recovery *)context)->problems, path, report_code(cause),
		    cause == ENOENT ? "it is no longer where it was kept or moved to"
				    : report_cause(cause));
}

static void note_event(const cJSON *event, void *context)
{
	if (strcmp(wire_string(event, "event"), "progress") == 0)
		note_progress(wire_count(event, "bytes"), wire_count(event, "total_bytes") + 1,
			      context);
}

// Only the user has the token, so the call itself is the approval. The rules still apply.
static void pass_to_gate(struct recovery *recovery, struct kept *const steps[], size_t count)
{
	struct call_to_gate call = { .confirmed = true,
				     .observer = note_event,
				     .context = recovery };
	uint64_t op = 0;
	cJSON *result;

	if (remote_undo_count(steps, count) == 0)
		return;
	note_progress(0, 1, recovery);
	result = remote_undo(&recovery->service->context->settings, steps, count, call,
			     &recovery->totals, &recovery->fault);
	if (text_to_number(wire_string(result, "op"), ID_BASE, &op) && op != recovery->totals.op)
		recovery->remote_op = op;
	cJSON_Delete(result);
}

static void add_remote_outcome(cJSON *reply, const struct recovery *recovery)
{
	cJSON *error;

	json_add_id(reply, "remote_id", recovery->remote_op, 0);
	if (!recovery->fault.code)
		return;
	error = cJSON_AddObjectToObject(reply, "remote_error");
	cJSON_AddStringToObject(error, "code", fault_name(recovery->fault.code));
	json_add_name(error, "message", recovery->fault.message);
}

// Runs `work` under the lock, and replies with what it did.
static cJSON *recover(struct request *request, void (*work)(struct request *, struct recovery *))
{
	struct recovery recovery = { .service = request->service,
				     .observer = { note_progress, note_problem, &recovery } };
	int lock = service_begin_change(request->service);
	cJSON *reply;

	if (lock < 0)
		return request_fail_errno(request, errno, "cannot use the trash at",
					  request->service->root);
	recovery.problems = cJSON_CreateArray();
	work(request, &recovery);
	service_end_change(request->service, lock);
	reply = json_totals(&recovery.totals);
	cJSON_AddItemToObject(reply, "problems", recovery.problems);
	add_remote_outcome(reply, &recovery);
	return reply;
}

// A run may have gone on since its plan was shown.
static void drop_newer(struct selection *selection, uint64_t newest)
{
	size_t count = 0;

	for (size_t i = 0; i < selection->count; i++) {
		if (selection->operations[i]->id <= newest)
			selection->operations[count++] = selection->operations[i];
		else
			operation_free(selection->operations[i]);
	}
	selection->count = count;
}

static bool select_steps(struct request *request, struct selection *selection)
{
	uint64_t op = 0, run = 0, newest = UINT64_MAX;
	int result;

	if (!request_id(request, "op", &op) || !request_id(request, "run", &run) ||
	    !request_id(request, "newest", &newest))
		return false;
	if (!op == !run) {
		request_fail(request, "USAGE", "give either op or run");
		return false;
	}
	result = op ? selection_add(selection, op) : selection_add_run(selection, run);
	if (result < 0 ? errno == ENOENT : selection->count == 0)
		request_fail(request, "NOT_FOUND", "the trash has nothing from that %s",
			     op ? "operation" : "run");
	drop_newer(selection, newest);
	if (result < 0 || selection_order(selection) < 0)
		request_fail_errno(request, errno, "cannot read the trash at", selection->root);
	return !request->code;
}

// What undo cannot bring back is said, so that nobody takes the rest for the whole.
static size_t add_exceptions(cJSON *problems, const struct selection *selection)
{
	size_t count = 0;

	for (size_t i = 0; i < selection->count; i++) {
		for (size_t j = 0; j < selection->operations[i]->count; j++) {
			const struct kept *kept = &selection->operations[i]->entries[j];
			const struct entry *entry = &kept->entry;

			if (kept->state != KEPT_PENDING || kept_is_undoable(kept) ||
			    kept->top != kept || !kept->precious)
				continue;
			if (kept->kind == RECORD_LOST)
				add_problem(problems, entry->path, "NOT_KEPT",
					    shown(entry->detail));
			else
				add_problem(
					problems, entry->path, "SANDBOX",
					"it was on a sandbox's own volume; save a copy instead");
			count++;
		}
	}
	return count;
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

static cJSON *plan_json(const struct selection *selection, size_t limit)
{
	cJSON *reply = cJSON_CreateObject(), *steps = cJSON_AddArrayToObject(reply, "steps");
	uint64_t newest = 0;
	size_t total = 0;

	// Scratch comes last, lest it crowd out what matters.
	for (int precious = 1; precious >= 0; precious--)
		for (size_t i = 0; i < selection->step_count; i++)
			if (describe_is_listed(selection->steps[i], true) &&
			    selection->steps[i]->precious == precious && total++ < limit)
				cJSON_AddItemToArray(steps, step_json(selection->steps[i]));
	for (size_t i = 0; i < selection->count; i++)
		if (selection->operations[i]->id > newest)
			newest = selection->operations[i]->id;
	json_add_count(reply, "total", total);
	json_add_count(reply, "remote", remote_undo_count(selection->steps, selection->step_count));
	json_add_id(reply, "newest", newest, 0);
	json_add_count(reply, "failed",
		       add_exceptions(cJSON_AddArrayToObject(reply, "problems"), selection));
	return reply;
}

cJSON *api_plan(struct request *request)
{
	struct selection selection = { .root = request->service->root };
	cJSON *reply = NULL;
	size_t limit;

	if (request_limit(request, &limit) && select_steps(request, &selection))
		reply = plan_json(&selection, limit);
	selection_clear(&selection);
	return reply;
}

static void undo_selected(struct request *request, struct recovery *recovery)
{
	struct selection selection = { .root = request->service->root };

	if (select_steps(request, &selection) && selection.step_count > 0 &&
	    undo(&request->service->context->settings, &selection, &recovery->observer,
		 &recovery->totals) < 0)
		request_fail_errno(request, errno, "cannot undo from", selection.root);
	if (!request->code) {
		pass_to_gate(recovery, selection.steps, selection.step_count);
		recovery->totals.problems += add_exceptions(recovery->problems, &selection);
	}
	selection_clear(&selection);
}

cJSON *api_undo(struct request *request)
{
	return recover(request, undo_selected);
}

// Returns the real path for a copy, to be freed, or fails the request.
static char *find_target(struct request *request, const char *word)
{
	const char *home = text_starts_with(word, "~/") ? request->service->home : NULL;
	char *typed, *to = NULL;
	struct statx status;

	if (!home && *word != '/') {
		request_fail(request, "USAGE", "give the copy a full path, starting with / or ~/");
		return NULL;
	}
	if (asprintf(&typed, "%s%s", home ? home : "", home ? word + 1 : word) >= 0) {
		to = resolve_name(typed);
		free(typed);
	}
	if (!to)
		request_fail_errno(request, errno, "cannot resolve", word);
	else if (path_stat(to, &status) == 0)
		request_fail(request, "EXISTS", "%s exists; give the copy a name that is free",
			     shown(to));
	return to;
}

static void restore_version(struct request *request, struct recovery *recovery,
			    const struct item *item, const char *to)
{
	struct candidate *candidates = NULL;
	size_t count = 0, chosen = 0;

	if (restore_candidates(request->service->root, item->path, item->operation->id, &candidates,
			       &count) < 0)
		request_fail_errno(request, errno, "cannot read the trash at",
				   request->service->root);
	while (chosen < count && candidates[chosen].number != item->kept->number)
		chosen++;
	if (chosen == count)
		request_fail(request, "NOT_FOUND", ITEM_GONE);
	else if (candidates[chosen].astray && !to)
		request_fail(request, "USAGE",
			     "this was on a sandbox's own volume; save a copy somewhere instead");
	else if (restore(&request->service->context->settings, item->path, &candidates[chosen], 1,
			 to, &recovery->observer, &recovery->totals) < 0)
		request_fail_errno(request, errno, "cannot restore", item->path);
	free(candidates);
}

static void restore_remote(struct request *request, struct recovery *recovery,
			   const struct item *item)
{
	size_t count;
	struct kept **steps = remote_undo_choose(item->operation, item->path, item->kept->number,
						 item->kept->entry.mode, &count);

	if (!steps)
		request_fail_errno(request, errno, "cannot restore", item->path);
	else if (count == 0)
		request_fail(request, "NOT_FOUND", ITEM_GONE);
	else
		pass_to_gate(recovery, steps, count);
	free(steps);
}

static void restore_item(struct request *request, struct recovery *recovery)
{
	const char *word = request_text(request, "to");
	char *to = word ? find_target(request, word) : NULL;
	struct item item;

	if (item_open(&item, request) && !item.kept)
		request_fail(request, "USAGE", "an operation is undone, not restored");
	if (item.kept && !request->code) {
		if (item_is_remote(item.kept) && !to)
			restore_remote(request, recovery, &item);
		else
			restore_version(request, recovery, &item, to);
	}
	item_close(&item);
	free(to);
}

cJSON *api_restore(struct request *request)
{
	return recover(request, restore_item);
}
