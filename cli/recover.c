// SPDX-License-Identifier: MIT
#include "cli/recover.h"

#include "cli/output/describe.h"

#include <stdlib.h>

static cJSON *ask_gate(struct recovery *recovery, const cJSON *arguments)
{
	const struct observer *observer = &recovery->observer;
	struct client *client = client_open(recovery->settings, &recovery->fault);
	cJSON *result = NULL;

	recovery->gate.operation = "remote_undo";
	recovery->gate.arguments = arguments;
	if (recovery->client)
		*recovery->client = client;
	if (client && observer->cancelled && observer->cancelled(observer->context))
		client_cancel(client);
	if (client)
		result = client_call(client, &recovery->gate, &recovery->fault);
	if (recovery->client)
		*recovery->client = NULL;
	client_close(client);
	return result;
}

static int recover_remote(struct recovery *recovery)
{
	struct outcome *outcome = &recovery->outcome;
	cJSON *arguments = cJSON_CreateObject(), *result;
	cJSON *entries = cJSON_AddArrayToObject(arguments, "entries");
	char id[KEPT_ID_SIZE];

	for (size_t i = 0; i < outcome->remote_count; i++) {
		describe_id(id, outcome->remote[i].op, outcome->remote[i].number);
		cJSON_AddItemToArray(entries, cJSON_CreateString(id));
	}
	result = ask_gate(recovery, arguments);
	text_to_number(wire_string(result, "op"), ID_BASE,
		       outcome->op ? &outcome->remote_op : &outcome->op);
	outcome->restored += wire_count(result, "restored");
	outcome->directories += wire_count(result, "folders");
	outcome->moved += wire_count(result, "moved");
	outcome->displaced += wire_count(result, "trashed");
	recovery->gate_failed = !result;
	cJSON_Delete(result);
	cJSON_Delete(arguments);
	return recovery->gate_failed ? -1 : 0;
}

// `result` is that of the local part.
static int finish(struct recovery *recovery, int result)
{
	if (result == 0 && recovery->outcome.remote_count > 0)
		result = recover_remote(recovery);
	recovery->outcome.problems += result < 0;
	free(recovery->outcome.remote);
	recovery->outcome.remote = NULL;
	return result;
}

int recover_undo(struct recovery *recovery, struct plan *plan)
{
	return finish(recovery,
		      trash_apply(plan, &recovery->observer, &recovery->outcome, &recovery->fault));
}

int recover_version(struct recovery *recovery, const struct versions *versions, const char *to)
{
	return finish(recovery, trash_restore(recovery->settings, versions, to, &recovery->observer,
					      &recovery->outcome, &recovery->fault));
}
