// SPDX-License-Identifier: MIT
#include "cli/recover.h"

#include "cli/arguments.h"
#include "cli/output/describe.h"
#include "cli/output/json.h"
#include "common/shown.h"

#include <stdlib.h>

static int add_entry(uint64_t op, size_t number, void *entries)
{
	char id[KEPT_ID_SIZE];

	return cJSON_AddItemToArray(entries, cJSON_CreateString(describe_id(id, op, number))) ? 0
											      : -1;
}

static void publish_client(const struct recovery *recovery, struct client *client)
{
	if (recovery->client_lock)
		pthread_mutex_lock(recovery->client_lock);
	if (recovery->client)
		*recovery->client = client;
	if (recovery->client_lock)
		pthread_mutex_unlock(recovery->client_lock);
}

// Takes over the arguments, and sets remote_state.
static int call_method(struct recovery *recovery, const char *method, cJSON *arguments)
{
	const struct observer *observer = &recovery->observer;
	struct client *client = client_open(recovery->settings, &recovery->fault);

	recovery->gate.operation = method;
	recovery->gate.arguments = arguments;
	recover_clear(recovery);
	publish_client(recovery, client);
	if (client && observer->cancelled && observer->cancelled(observer->context))
		client_cancel(client);
	if (client)
		recovery->remote_state = client_call(client, &recovery->gate, &recovery->fault);
	publish_client(recovery, NULL);
	client_close(client);
	cJSON_Delete(arguments);
	return recovery->remote_state ? 0 : -1;
}

// Takes over the entries.
static int call_gate(struct recovery *recovery, cJSON *entries, bool dry_run)
{
	cJSON *arguments = cJSON_CreateObject();

	cJSON_AddItemToObject(arguments, "entries", entries);
	cJSON_AddBoolToObject(arguments, "force", (recovery->flags & PLAN_FORCE) != 0);
	cJSON_AddBoolToObject(arguments, "keep_new", (recovery->flags & PLAN_KEEP_NEW) != 0);
	cJSON_AddBoolToObject(arguments, "dry_run", dry_run);
	if (recovery->outcome.step)
		json_add_id(arguments, "step", recovery->outcome.step, 0);
	return call_method(recovery, "remote_undo", arguments);
}

static cJSON *remote_entries(struct recovery *recovery, struct plan *plan)
{
	cJSON *entries = cJSON_CreateArray();

	if (plan_each_remote(plan, add_entry, entries) == 0)
		return entries;
	fault_errno(&recovery->fault, "cannot read the plan");
	cJSON_Delete(entries);
	return NULL;
}

int recover_ask_gate(struct recovery *recovery, struct plan *plan)
{
	cJSON *entries;

	if (plan_summary(plan)->remote == 0)
		return 0;
	entries = remote_entries(recovery, plan);
	return entries ? call_gate(recovery, entries, true) : -1;
}

static bool has_word(const cJSON *object, const char *key, const char *word)
{
	return strcmp(wire_string(object, key), word) == 0;
}

static struct change remote_change(const cJSON *object)
{
	struct change change = { CHANGE_MODIFIED,
				 CLASS_WORK,
				 wire_string(object, "path"),
				 .mode = wire_flag(object, "directory") ? S_IFDIR : S_IFREG,
				 .files = !wire_flag(object, "directory"),
				 .size = wire_count(object, "size"),
				 .command = "",
				 .remote = true,
				 .reason = wire_string(object, "note"),
				 .note = "" };
	struct id id = { 0 };

	arguments_parse_id(wire_string(object, "entry"), &id);
	change.op = id.op;
	change.number = id.number;
	change.time = ID_TO_TIME(id.op);
	if (has_word(object, "kind", "removed"))
		change.kind = CHANGE_REMOVED;
	else if (has_word(object, "kind", "created"))
		change.kind = CHANGE_CREATED;
	else if (has_word(object, "kind", "moved"))
		change.kind = CHANGE_MOVED;
	if (wire_member(object, "now"))
		change.moved_to = wire_string(object, "now");
	if (has_word(object, "obstacle", "changed"))
		change.obstacle = OBSTACLE_CHANGED_LATER;
	else if (has_word(object, "obstacle", "not_kept"))
		change.obstacle = OBSTACLE_NOT_KEPT;
	else if (has_word(object, "obstacle", "evicted"))
		change.obstacle = OBSTACLE_EVICTED;
	return change;
}

struct local_walk {
	change_visit *visit;
	void *context;
};

static int visit_if_local(const struct change *change, void *context)
{
	const struct local_walk *walk = context;

	return change->remote && change->kind != CHANGE_EFFECT ? 0
							       : walk->visit(change, walk->context);
}

// `plan` may be NULL, for a restore.
int recover_each_change(const struct recovery *recovery, struct plan *plan, change_visit *visit,
			void *context)
{
	const cJSON *object;

	if (plan && !recovery->remote_state)
		return plan_each_change(plan, visit, context);
	cJSON_ArrayForEach (object, wire_member(recovery->remote_state, "changes")) {
		struct change change = remote_change(object);
		int result = visit(&change, context);

		if (result != 0)
			return result;
	}
	return plan ? plan_each_change(plan, visit_if_local, &(struct local_walk){ visit, context })
		    : 0;
}

bool recover_reverses(const struct recovery *recovery, const struct change *change)
{
	if (obstacle_is_conflict(change->obstacle))
		return recovery->flags & PLAN_FORCE;
	return change->obstacle == OBSTACLE_NONE && change->kind != CHANGE_EFFECT;
}

static void note_problem(struct recovery *recovery, const char *path, enum fault_code code,
			 const char *words)
{
	const struct observer *observer = &recovery->observer;
	struct fault reason;

	fault_set(&reason, code, "%s", shown(words));
	if (code == FAULT_SANDBOX)
		recovery->outcome.sandboxed++;
	else
		recovery->outcome.problems++;
	recovery->conflicts += code == FAULT_CONFLICT;
	if (observer->problem)
		observer->problem(path, &reason, observer->context);
}

// The one rule for what does not come back. Build output that was not kept is no failure.
static int note_obstacle(const struct change *change, void *context)
{
	struct recovery *recovery = context;

	if (recover_reverses(recovery, change))
		return 0;
	if (change->kind == CHANGE_EFFECT)
		recovery->effects++;
	else if (obstacle_is_conflict(change->obstacle))
		note_problem(recovery, change->path, FAULT_CONFLICT, change->reason);
	else if (change->class == CLASS_WORK)
		note_problem(recovery, change->path,
			     change->obstacle == OBSTACLE_SANDBOX ? FAULT_SANDBOX : FAULT_NOT_KEPT,
			     change->reason);
	return 0;
}

int recover_preview(struct recovery *recovery, struct plan *plan)
{
	if (recover_each_change(recovery, plan, note_obstacle, recovery) < 0)
		return fault_errno(&recovery->fault, "cannot read the plan");
	return 0;
}

static int undo_remote(struct recovery *recovery, cJSON *entries)
{
	struct outcome *outcome = &recovery->outcome;
	const cJSON *result, *change;

	recovery->gate_failed = !entries || call_gate(recovery, entries, false) < 0;
	result = recovery->remote_state;
	if (recovery->gate_failed)
		return -1;
	text_to_number(wire_string(result, "op"), ID_BASE,
		       outcome->op ? &outcome->remote_op : &outcome->op);
	outcome->restored += wire_count(result, "restored");
	outcome->directories += wire_count(result, "folders");
	outcome->moved += wire_count(result, "moved");
	outcome->displaced += wire_count(result, "trashed");
	cJSON_ArrayForEach (change, wire_member(result, "changes"))
		if (has_word(change, "obstacle", "failed"))
			note_problem(recovery, wire_string(change, "path"), FAULT_REMOTE_ERROR,
				     wire_string(change, "note"));
	return 0;
}

// `result` is that of the work so far.
static int finish(struct recovery *recovery, struct plan *plan, int result)
{
	if ((result == 0 || recovery->gate_failed) && recover_preview(recovery, plan) < 0)
		result = -1;
	recovery->outcome.problems += result < 0;
	return result;
}

int recover_undo(struct recovery *recovery, struct plan *plan)
{
	int result = trash_apply(plan, &recovery->observer, &recovery->outcome, &recovery->fault);

	if (result == 0 && plan_summary(plan)->remote > 0)
		result = undo_remote(recovery, remote_entries(recovery, plan));
	return finish(recovery, plan, result);
}

// Older operations may fill in a directory.
static int fetch_versions(struct recovery *recovery, const struct versions *versions)
{
	for (size_t i = versions->chosen; i < versions->count; i++) {
		const struct version *version = &versions->items[i];
		cJSON *arguments;

		if (i > versions->chosen && (versions->exact || version->number != 0))
			break;
		if (!version->in_bucket)
			continue;
		arguments = cJSON_CreateObject();
		json_add_id(arguments, "op", version->op, 0);
		cJSON_AddStringToObject(arguments, "url", versions->path);
		if (call_method(recovery, "remote_fetch", arguments) < 0)
			return -1;
	}
	return 0;
}

int recover_version(struct recovery *recovery, const struct versions *versions, const char *to)
{
	struct outcome *outcome = &recovery->outcome;
	int result = to ? fetch_versions(recovery, versions) : 0;

	if (result == 0)
		result = trash_restore(recovery->settings, versions, to, &recovery->observer,
				       outcome, &recovery->fault);

	if (result == 0 && outcome->remote_count > 0) {
		cJSON *entries = cJSON_CreateArray();

		for (size_t i = 0; i < outcome->remote_count; i++)
			add_entry(outcome->remote[i].op, outcome->remote[i].number, entries);
		// Asking for one version means wanting it in place of whatever is there.
		recovery->flags = PLAN_FORCE;
		result = undo_remote(recovery, entries);
	}
	free(outcome->remote);
	outcome->remote = NULL;
	result = finish(recovery, NULL, result);
	recover_clear(recovery);
	return result;
}

void recover_clear(struct recovery *recovery)
{
	cJSON_Delete(recovery->remote_state);
	recovery->remote_state = NULL;
}
