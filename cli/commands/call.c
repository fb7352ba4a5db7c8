// SPDX-License-Identifier: MIT
#include "cli/commands/command.h"
#include "cli/mcp/tools.h"
#include "cli/output/json.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "common/shown.h"

#include <stdlib.h>
#include <strings.h>

static enum status list_tools(void)
{
	const struct signature *tool;

	for (size_t i = 0; (tool = tools_at(i)); i++) {
		printf("%s", tool->name);
		for (const struct field *field = tool->arguments; field->name; field++)
			if (field->description)
				printf(field->required ? " %s=" : " [%s=]", field->name);
		printf("\n    %s\n", tool->title);
	}
	return STATUS_DONE;
}

static bool is_either(const char *word, const char *one, const char *other)
{
	return strcasecmp(word, one) == 0 || strcasecmp(word, other) == 0;
}

// What does not fit its type stays a string, for the tool's own check to refuse.
static cJSON *value_of(const struct field *field, const char *word)
{
	enum field_type type = field ? field->type : FIELD_STRING;
	uint64_t number;

	if (type == FIELD_FLAG &&
	    (is_either(word, "true", "yes") || is_either(word, "false", "no")))
		return cJSON_CreateBool(is_either(word, "true", "yes"));
	if ((type == FIELD_COUNT || type == FIELD_NUMBER) && text_to_number(word, 10, &number))
		return cJSON_CreateNumber((double)number);
	return type == FIELD_STRINGS ? cJSON_CreateStringArray(&word, 1) : cJSON_CreateString(word);
}

static enum status add_argument(const struct tool_call *call, const char *word)
{
	const char *equals = strchr(word, '=');
	char *name = equals ? strndup(word, (size_t)(equals - word)) : NULL;
	enum status status = STATUS_DONE;

	if (!name)
		status = report_usage("call", "expected NAME=VALUE, not %s", shown(word));
	else if (cJSON_IsArray(wire_member(call->arguments, name)))
		cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(call->arguments, name),
				     cJSON_CreateString(equals + 1));
	else if (wire_member(call->arguments, name))
		status = report_usage("call", "%s is given twice", shown(name));
	else
		cJSON_AddItemToObject(call->arguments, name,
				      value_of(signature_argument(call->tool, name), equals + 1));
	free(name);
	return status;
}

static void show_event(const cJSON *event, void *context)
{
	(void)context;
	observer_show_waiting(event);
	if (strcmp(wire_string(event, "event"), "progress") == 0)
		observer_show_bytes(event);
}

static enum status run_tool(const struct context *context, const struct tool_call *call)
{
	struct fault fault = { 0 };
	cJSON *result = tools_run(context, call, &fault);

	terminal_progress_end();
	if (!result)
		return report_fault(&fault);
	json_print(result);
	return STATUS_DONE;
}

static enum status call_tool(struct context *context, const struct options *options)
{
	struct tool_call call = { .observer = show_event };
	enum status status = STATUS_DONE;

	if (options->operand_count == 0)
		return list_tools();
	call.tool = tools_find(options->operands[0]);
	if (!call.tool)
		return report_usage("call", "there is no tool %s; `belay call` lists them",
				    shown(options->operands[0]));
	call.arguments = cJSON_CreateObject();
	if (!call.arguments)
		return report_errno(ENOMEM, "cannot call %s", call.tool->name);
	for (char *const *word = options->operands + 1; *word && status == STATUS_DONE; word++)
		status = add_argument(&call, *word);
	if (status == STATUS_DONE)
		status = run_tool(context, &call);
	cJSON_Delete(call.arguments);
	return status;
}

const struct command belay_call = {
	.name = "call",
	.synopsis = "[TOOL [NAME=VALUE...]]",
	.summary = "Run one MCP tool, and print its result as JSON",
	.help = "With no TOOL, lists the tools and their arguments.\n"
		"\nExample:\n  belay call webfile_list url=s3://logs/2025/ recursive=true\n",
	// Its result is JSON anyway, but a script that says so means no harm.
	.takes = TAKES(JSON),
	.most_operands = ANY_NUMBER,
	.run = call_tool,
};
