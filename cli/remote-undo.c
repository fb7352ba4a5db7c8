// SPDX-License-Identifier: MIT
#include "cli/remote-undo.h"

#include "cli/output/describe.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "common/path.h"

#include <stdlib.h>

size_t remote_undo_count(struct kept *const steps[], size_t count)
{
	size_t remote = 0;

	for (size_t i = 0; i < count; i++)
		remote += (steps[i]->entry.flags & ENTRY_REMOTE) != 0;
	return remote;
}

struct kept **remote_undo_choose(struct operation *operation, const char *path, size_t number,
				 uint64_t mode, size_t *count)
{
	struct kept **steps = calloc(operation->count + 1, sizeof(struct kept *));

	*count = 0;
	for (size_t i = 0; steps && i < operation->count; i++) {
		struct kept *kept = &operation->entries[i];

		if (kept_is_content(kept) && path_within(kept->entry.path, path) &&
		    (S_ISDIR(mode) || kept->number == number))
			steps[(*count)++] = kept;
	}
	return steps;
}

cJSON *remote_undo_arguments(struct kept *const steps[], size_t count)
{
	cJSON *arguments = cJSON_CreateObject(),
	      *entries = cJSON_AddArrayToObject(arguments, "entries");
	char id[KEPT_ID_SIZE];

	for (size_t i = 0; i < count; i++) {
		if (steps[i]->entry.flags & ENTRY_REMOTE) {
			describe_id(id, steps[i]->operation->id, steps[i]->number);
			cJSON_AddItemToArray(entries, cJSON_CreateString(id));
		}
	}
	return arguments;
}

void remote_undo_add_totals(struct repair_totals *totals, const cJSON *result)
{
	uint64_t op = 0;

	text_to_number(wire_string(result, "op"), ID_BASE, &op);
	if (!totals->op)
		totals->op = op;
	totals->restored += wire_count(result, "restored");
	totals->folders += wire_count(result, "folders");
	totals->moved += wire_count(result, "moved");
	totals->displaced += wire_count(result, "trashed");
	totals->problems += !result;
}

cJSON *remote_undo(const struct settings *settings, struct kept *const steps[], size_t count,
		   struct call_to_gate call, struct repair_totals *totals, struct fault *fault)
{
	cJSON *arguments = remote_undo_arguments(steps, count), *result;
	struct client *client = client_open(settings, fault);

	call.operation = "remote_undo";
	call.arguments = arguments;
	result = client ? client_call(client, &call, fault) : NULL;
	remote_undo_add_totals(totals, result);
	client_close(client);
	cJSON_Delete(arguments);
	return result;
}

static void show_event(const cJSON *event, void *context)
{
	(void)context;
	observer_show_waiting(event);
	if (strcmp(wire_string(event, "event"), "progress") == 0)
		terminal_progress("Restoring", wire_count(event, "files"),
				  wire_count(event, "total_files"));
}

enum status remote_undo_at_terminal(const struct context *context, const struct options *options,
				    struct kept *const steps[], size_t count,
				    struct repair_totals *totals)
{
	struct call_to_gate call = { .confirmed = terminal_has_confirmed(),
				     .observer = show_event };
	struct repair_totals own = { 0 };
	struct fault fault;
	cJSON *result;

	if (remote_undo_count(steps, count) == 0)
		return STATUS_DONE;
	result = remote_undo(&context->settings, steps, count, call, totals, &fault);
	terminal_progress_end();
	if (!result)
		return report_fault(&fault);
	remote_undo_add_totals(&own, result);
	if (!options->given[OPTION_JSON])
		describe_totals(&own);
	cJSON_Delete(result);
	return STATUS_DONE;
}
