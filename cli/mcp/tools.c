// SPDX-License-Identifier: MIT
#include "cli/mcp/tools.h"

#include "autoconfig.h"
#include "cli/mcp/fence.h"
#include "cli/output/json.h"
#include "common/shown.h"
#include "policy/gate/methods.h"

#include <signal.h>
#include <stdlib.h>

static const struct own_tool *const own_tools[] = { &tool_job_list,      &tool_job_log,
						    &tool_job_cancel,    &tool_trash_list,
						    &tool_trash_restore, &tool_history_status,
						    &tool_history_diff,  &tool_history_undo };

static volatile sig_atomic_t cancelled;
static _Atomic(struct client *) open_client;

static const struct signature *any_tool_at(size_t index)
{
	const struct method *operation;

	for (size_t i = 0; (operation = method_at(i)); i++)
		if (operation->signature.description && index-- == 0)
			return &operation->signature;
	return index < COUNT_OF(own_tools) ? &own_tools[index]->signature : NULL;
}

static bool is_built(const struct signature *tool)
{
	return WITH_REMOTE || text_starts_with(tool->name, "trash_") ||
	       text_starts_with(tool->name, "history_");
}

const struct signature *tools_at(size_t index)
{
	const struct signature *tool;

	for (size_t i = 0; (tool = any_tool_at(i)); i++)
		if (is_built(tool) && index-- == 0)
			break;
	return tool;
}

const struct signature *tools_find(const char *name)
{
	const struct signature *tool;

	for (size_t i = 0; (tool = any_tool_at(i)); i++)
		if (strcmp(tool->name, name) == 0)
			break;
	return tool;
}

static void cancel(int number)
{
	struct client *client = open_client;

	(void)number;
	cancelled = true;
	if (client)
		client_cancel(client);
}

static void catch_signals(void)
{
	const struct sigaction action = { .sa_handler = cancel, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
}

int tools_check_wanted(struct fault *fault)
{
	return cancelled ? fault_set(fault, FAULT_CANCELLED, "cancelled") : 0;
}

static struct call_to_gate gate_call(const struct tool_call *call)
{
	return (struct call_to_gate){ .observer = call->observer,
				      .prompts = call->prompts,
				      .answer = call->answer };
}

cJSON *tools_ask_gate(const struct tool_work *work, const char *method, const cJSON *arguments)
{
	struct call_to_gate call = gate_call(work->call);
	struct client *client = client_open(work->settings, work->fault);
	cJSON *result = NULL;

	call.operation = method;
	call.arguments = arguments;
	open_client = client;
	if (client && tools_check_wanted(work->fault) == 0)
		result = client_call(client, &call, work->fault);
	open_client = NULL;
	client_close(client);
	return result;
}

static void note_problem(const char *path, const struct fault *reason, void *context)
{
	struct fault *first = context;

	if (!first->code && reason->code != FAULT_SANDBOX)
		fault_set(first, reason->code, "cannot bring back %s: %s", shown(path),
			  reason->message);
}

static bool is_cancelled(void *context)
{
	(void)context;
	return cancelled;
}

struct recovery tools_recovery(const struct tool_work *work)
{
	return (struct recovery){ work->settings,
				  { NULL, note_problem, work->fault, NULL, is_cancelled },
				  gate_call(work->call),
				  .client = &open_client };
}

cJSON *tools_recovery_end(const struct tool_work *work, const struct recovery *recovery, int status)
{
	const struct outcome *outcome = &recovery->outcome;
	cJSON *result;

	if (status < 0)
		*work->fault = recovery->fault;
	else if (outcome->problems)
		fault_set(work->fault, work->fault->code, "%s (%s in all; %s brought back)",
			  work->fault->message, shown_count(outcome->problems, "problem"),
			  shown_count(outcome->restored, "file"));
	if (status < 0 || outcome->problems)
		return NULL;
	result = cJSON_CreateObject();
	if (outcome->op)
		json_add_id(result, "op", outcome->op, 0);
	if (outcome->sandboxed)
		json_add_count(result, "left_out", outcome->sandboxed);
	if (recovery->effects)
		json_add_count(result, "irreversible", recovery->effects);
	if (outcome->repositories)
		json_add_count(result, "repositories", outcome->repositories);
	json_add_count(result, "restored", outcome->restored);
	json_add_count(result, "moved", outcome->moved);
	json_add_count(result, "trashed", outcome->displaced);
	return result;
}

cJSON *tools_undo(const struct tool_work *work, struct recovery *recovery, struct plan *plan)
{
	const struct plan_summary *summary = plan_summary(plan);
	cJSON *result;
	int status;

	if (summary->local + summary->remote + summary->changes > 0)
		status = recover_undo(recovery, plan);
	else
		status = fault_set(
			&recovery->fault, FAULT_NOT_FOUND,
			"there is nothing left there that can be undone; history_status shows what has changed");
	result = tools_recovery_end(work, recovery, status);
	recover_clear(recovery);
	return result;
}

// Models often give null for an argument that they mean to leave out.
int tools_check_arguments(const struct tool_call *call, struct fault *fault)
{
	for (cJSON *given = call->arguments->child, *next; given; given = next) {
		const struct field *field = signature_argument(call->tool, given->string);

		next = given->next;
		if (!field || !field->description)
			return fault_set(fault, FAULT_USAGE, "%s takes no argument %s",
					 call->tool->name, shown(given->string));
		if (cJSON_IsNull(given))
			cJSON_Delete(cJSON_DetachItemViaPointer(call->arguments, given));
	}
	return signature_check(call->tool, call->arguments, fault);
}

static int check_local_path(const struct tool_work *work, const char *path)
{
	const struct tool_call *call = work->call;

	if (fence_check(work->settings, path, work->fault) < 0)
		return -1;
	if (method_find(call->tool->name)->action == ACTION_UPLOAD &&
	    wire_flag(call->arguments, "recursive"))
		return fence_check_contents(work->settings, path, work->fault);
	return 0;
}

static cJSON *run(const struct context *context, const struct tool_work *work)
{
	const struct tool_call *call = work->call;
	const char *local_path = wire_string(call->arguments, "local_path");

	for (size_t i = 0; i < COUNT_OF(own_tools); i++)
		if (call->tool == &own_tools[i]->signature)
			return own_tools[i]->run(work, call->arguments);
	if (context->inside_run && !getenv(SETTINGS_VARIABLE)) {
		fault_set(
			work->fault, FAULT_DENIED,
			"belay was started inside a run but without " SETTINGS_VARIABLE
			", so it cannot find the broker; the user can have the client pass it on, "
			"as `belay setup` shows");
		return NULL;
	}
	if (*local_path && check_local_path(work, local_path) < 0)
		return NULL;
	return tools_ask_gate(work, call->tool->name, call->arguments);
}

cJSON *tools_run(const struct context *context, const struct tool_call *call, struct fault *fault)
{
	bool in_run = context->inside_run && getenv(SETTINGS_VARIABLE);
	static struct fence fence;
	cJSON *result;

	catch_signals();
	if (!is_built(call->tool) && client_check_built(fault) < 0)
		return NULL;
	if (tools_check_arguments(call, fault) < 0 || fence_build(&fence, context, fault) < 0)
		return NULL;
	result = run(context, &(struct tool_work){ call, &fence.settings, fault, in_run });
	wire_make_printable(result);
	return result;
}
