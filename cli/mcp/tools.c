// SPDX-License-Identifier: MIT
#include "cli/mcp/tools.h"

#include "autoconfig.h"
#include "backends/trash/shim.h"
#include "cli/mcp/fence.h"
#include "common/shown.h"
#include "policy/gate/methods.h"

#include <signal.h>
#include <stdlib.h>

static const struct own_tool *const own_tools[] = { &tool_job_list, &tool_job_cancel,
						    &tool_trash_list, &tool_trash_restore };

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
	return WITH_REMOTE || tool == &tool_trash_list.signature ||
	       tool == &tool_trash_restore.signature;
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

cJSON *tools_ask_gate(const struct tool_work *work, const char *operation, const cJSON *arguments)
{
	const struct call_to_gate call = { .operation = operation,
					   .arguments = arguments,
					   .observer = work->call->observer,
					   .prompts = work->call->prompts,
					   .answer = work->call->answer };
	struct client *client = client_open(work->settings, work->fault);
	cJSON *result = NULL;

	open_client = client;
	if (client && tools_check_wanted(work->fault) == 0)
		result = client_call(client, &call, work->fault);
	open_client = NULL;
	client_close(client);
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

// Outside a run the keep path has no settings to inherit, and would not know of --config. They
// must not stay in the environment, or the gate would take itself to be inside one.
static int join_trash(const struct context *context, struct fault *fault)
{
	if (context->inside_run)
		return 0;
	if (setenv(SETTINGS_VARIABLE, strchr(context->assignment, '=') + 1, 1) < 0 ||
	    !shim_settings())
		return fault_errno(fault, "cannot find the trash");
	return unsetenv(SETTINGS_VARIABLE);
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
	static struct fence fence;
	cJSON *result;

	catch_signals();
	if (!is_built(call->tool) && client_check_built(fault) < 0)
		return NULL;
	if (tools_check_arguments(call, fault) < 0 || join_trash(context, fault) < 0 ||
	    fence_build(&fence, context, fault) < 0)
		return NULL;
	result = run(context, &(struct tool_work){ call, &fence.settings, fault });
	wire_make_printable(result);
	return result;
}
