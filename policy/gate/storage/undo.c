// SPDX-License-Identifier: MIT
// Undoes remote entries of the trash, under one approval. The result is
//
//   {op, restored, folders, moved, trashed, conflicts, failed, needs_approval, changes}
//
// and each change is {kind, path, now, directory, size, entry, obstacle, note}, obstacles first.
// `kind` says what the entries did: removed, modified, moved (to `now`) or created. `obstacle` is
// changed (a conflict), not_kept, evicted or failed. A dry run gives what the real one would.
#include "common/array.h"
#include "common/shown.h"
#include "policy/gate/methods.h"
#include "policy/gate/storage/undo-net.h"

#include <stdlib.h>

struct undoing {
	struct request *request;
	struct operation **operations;
	size_t operation_count;
	struct map operation_numbers; // by id, from 1
	const struct kept **entries;
	size_t count;
	struct net net;
	bool automatic, dry_run;
	uint64_t trashed;
	struct map unfinished; // the groups of `net` that are not back
};

static const struct operation *operation_of(struct undoing *undoing, uint64_t id)
{
	uint64_t number = map_get(&undoing->operation_numbers, id);
	struct operation **slot;

	if (number && undoing->operations)
		return undoing->operations[number - 1];
	slot = ARRAY_PUSH(undoing->operations, undoing->operation_count);
	if (!slot || map_set(&undoing->operation_numbers, id, undoing->operation_count) < 0)
		return NULL;
	*slot = operation_load(undoing->request->gate->settings->root, id);
	return *slot && net_add_operation(&undoing->net, *slot) == 0 ? *slot : NULL;
}

static int add_entry(struct undoing *undoing, const char *word)
{
	char *end;
	const struct operation *operation = operation_of(undoing, strtoull(word, &end, ID_BASE));
	const struct kept *kept, **slot;
	uint64_t number = 0;

	if (!operation || *end != '.' || !text_to_number(end + 1, 10, &number) || number == 0 ||
	    number > operation->count ||
	    !(operation->entries[number - 1].entry.flags & ENTRY_REMOTE))
		return fault_set(&undoing->request->fault, FAULT_NOT_FOUND,
				 "the trash has no remote entry %s", shown(word));
	kept = &operation->entries[number - 1];
	if (kept->kind == RECORD_EFFECT ||
	    (kept->state != KEPT_PENDING && kept->state != KEPT_PURGED))
		return 0;
	slot = ARRAY_PUSH(undoing->entries, undoing->count);
	if (!slot)
		return fault_errno(&undoing->request->fault, "cannot undo");
	*slot = kept;
	return 0;
}

static int oldest_first(const void *a, const void *b)
{
	const struct kept *left = *(const struct kept *const *)a,
			  *right = *(const struct kept *const *)b;

	if (left->operation != right->operation)
		return left->operation->id < right->operation->id ? -1 : 1;
	return (left->number > right->number) - (left->number < right->number);
}

static int read_entries(struct undoing *undoing)
{
	const cJSON *word;

	cJSON_ArrayForEach (word, wire_member(undoing->request->arguments, "entries"))
		if (add_entry(undoing, word->valuestring) < 0)
			return -1;
	if (undoing->count > 0)
		qsort(undoing->entries, undoing->count, sizeof(struct kept *), oldest_first);
	for (size_t i = 0; i < undoing->count; i++)
		if ((i == 0 || undoing->entries[i] != undoing->entries[i - 1]) &&
		    net_add_entry(&undoing->net, undoing->entries[i]) < 0)
			return -1;
	return net_choose_repairs(&undoing->net);
}

static int permit(struct undoing *undoing, const struct net_object *object, enum action action)
{
	char *name;
	int result;

	if (!object->site->section->root)
		return site_permit(object->site, object->path, action, REACH_WRITE,
				   &undoing->automatic);
	// A root has rules only for writing a file, and they hold for taking that back.
	name = strndup(object->path, strlen(object->path) - object->directory);
	if (!name)
		return fault_errno(&undoing->request->fault, "cannot undo");
	result = site_permit(object->site, name, ACTION_UPLOAD, REACH_WRITE, &undoing->automatic);
	free(name);
	return result;
}

static bool is_to_be_repaired(const struct net_object *object)
{
	return object->repair && !object->hindrance;
}

static int permit_repairs(struct undoing *undoing)
{
	const struct net *net = &undoing->net;

	undoing->automatic = true;
	for (const struct net_object *object = net->objects;
	     object && object < net->objects + net->count; object++) {
		enum action action = object->directory ? ACTION_MKDIR : ACTION_UPLOAD;

		if (!is_to_be_repaired(object))
			continue;
		if (object->repair != REPAIR_PUT_BACK)
			action = object->repair == REPAIR_DELETE ? ACTION_DELETE : ACTION_MOVE;
		if (permit(undoing, object, action) < 0 ||
		    (action == ACTION_MOVE &&
		     permit(undoing, &net->objects[object->lies_at - 1], action) < 0))
			return -1;
	}
	return 0;
}

static uint64_t size_of(const struct net_object *object)
{
	return object->before ? object->before->entry.size : object->now.size;
}

static void add_detail(cJSON *details, const struct net *net, const struct net_object *object)
{
	char line[3 * PATH_MAX];

	if (object->repair == REPAIR_MOVE_BACK)
		snprintf(line, sizeof(line), "move %s back to %s",
			 shown(net->objects[object->lies_at - 1].url), shown(object->url));
	else
		snprintf(line, sizeof(line), "%s %s (%s)",
			 object->repair == REPAIR_DELETE ? "delete" : "put back",
			 shown(object->url), shown_size(size_of(object)));
	cJSON_AddItemToArray(details, cJSON_CreateString(line));
}

static int seek_consent(struct undoing *undoing, const char *summary)
{
	const struct net *net = &undoing->net;
	struct digest *digest = digest_new();
	char text[DIGEST_TEXT_SIZE];
	cJSON *details = cJSON_CreateArray();
	const struct question question = {
		text, summary, "This can be undone: whatever is in the way is kept in the trash.",
		true, .details = details
	};
	int result;

	for (const struct net_object *object = net->objects; object < net->objects + net->count;
	     object++) {
		if (!is_to_be_repaired(object))
			continue;
		add_detail(details, net, object);
		plan_digest_site(digest, object->site);
		digest_add_string(digest, object->path);
		digest_add_number(digest, object->repair);
		digest_add_number(digest, object->first->operation->id);
		digest_add_number(digest, object->first->number);
	}
	result = digest_end(digest, text, &undoing->request->fault);
	if (result == 0)
		result = consent_obtain(undoing->request, &question);
	cJSON_Delete(details);
	return result;
}

static int approve(struct undoing *undoing, const char *summary)
{
	struct request *request = undoing->request;

	if (!undoing->automatic && !request->confirmed)
		return seek_consent(undoing, summary);
	request->verdict = undoing->automatic ? "auto" : "approved";
	snprintf(request->approver, sizeof(request->approver), "%s",
		 undoing->automatic ? "" : "the user, at undo's own prompt");
	return 0;
}

static bool is_finished(const struct undoing *undoing, const struct kept *kept)
{
	const struct net_object *object = net_find(&undoing->net, kept);

	return !object || !map_get(&undoing->unfinished, net_group(&undoing->net, object));
}

// Writes a note on each entry of an operation that `by` has undone, or with `by` 0 that stands.
static int mark_each(struct undoing *undoing, uint64_t id, uint64_t by, enum record_kind note)
{
	struct request *request = undoing->request;
	struct operation *operation = operation_load(request->gate->settings->root, id);
	int result = operation ? 0 : -1;

	for (size_t i = 0; operation && i < operation->count && result == 0; i++) {
		const struct kept *kept = &operation->entries[i];

		if (kept->undone_by == by && kept->state == (by ? KEPT_UNDONE : KEPT_PENDING))
			result = remote_mark(request->author, kept, note);
	}
	operation_free(operation);
	return result;
}

// After a whole redo, as on a disk, the first entries stand again in place of the redo's own.
static void reinstate(struct undoing *undoing)
{
	const struct operation *undo = undoing->operations[0];
	uint64_t redo = undoing->request->author->op;
	int result = 0;

	if (undoing->operation_count != 1 || undo->header.depth != 1 || undo->undoes.count == 0 ||
	    !redo || undoing->unfinished.count > 0 || undoing->net.keep_new ||
	    undoing->count < undo->summary.pending)
		return;
	for (size_t i = 0; i < undo->undoes.count && result == 0; i++)
		result = mark_each(undoing, undo->undoes.items[i], undo->id, RECORD_REDONE);
	if (result == 0)
		mark_each(undoing, redo, 0, RECORD_SUPERSEDED);
}

// An entry is undone once its whole group is back, or lost for good.
static int mark_undone(struct undoing *undoing)
{
	const struct net *net = &undoing->net;
	int result = 0;

	for (size_t i = 0; i < net->count && result == 0; i++) {
		const struct net_object *object = &net->objects[i];

		if (object->repair && !object->done && object->hindrance != HINDRANCE_NOT_KEPT &&
		    object->hindrance != HINDRANCE_EVICTED)
			result = map_set(&undoing->unfinished, net_group(net, object), 1);
	}
	for (size_t i = 0; i < undoing->count && result == 0; i++) {
		const struct kept *kept = undoing->entries[i];

		if (kept->state == KEPT_PENDING && kept->kind != RECORD_LOST &&
		    is_finished(undoing, kept))
			result = remote_mark(undoing->request->author, kept, RECORD_UNDONE);
	}
	if (result == 0 && undoing->request->author->op)
		result = remote_finish_undo(undoing->request->author, undoing->operations,
					    undoing->operation_count);
	if (result == 0)
		reinstate(undoing);
	return result;
}

static int carry_out(struct undoing *undoing)
{
	struct request *request = undoing->request;
	const struct operation *subject = undoing->entries[undoing->count - 1]->operation;
	char summary[128], id[ID_SIZE];
	int result;

	for (size_t i = 0; i < undoing->net.count; i++) {
		request->tally.total_files += is_to_be_repaired(&undoing->net.objects[i]);
		request->tally.total_bytes += is_to_be_repaired(&undoing->net.objects[i])
						      ? size_of(&undoing->net.objects[i])
						      : 0;
	}
	snprintf(summary, sizeof(summary), "undo %s (%s, %s)", id_format(id, subject->id),
		 shown_count(request->tally.total_files, "remote change"),
		 shown_size(request->tally.total_bytes));
	if (approve(undoing, summary) < 0)
		return -1;
	request_begin_job(request, summary);
	request->author->run = subject->header.run;
	request->author->depth = subject->header.depth + 1;
	// The local half of the same undo may have begun its step.
	text_to_number(wire_string(request->arguments, "step"), ID_BASE,
		       &request->author->own_step);
	result = net_apply(&undoing->net, &undoing->trashed);
	if (mark_undone(undoing) < 0 && result == 0)
		return fault_errno(&request->fault, "cannot write to the trash");
	return result;
}

static const char *kind_of(const struct net_object *object)
{
	if (object->repair == REPAIR_PUT_BACK)
		return object->writer ? "modified" : "removed";
	return object->repair == REPAIR_DELETE ? "created" : "moved";
}

static cJSON *describe_change(const struct net *net, const struct net_object *object)
{
	static const char *const obstacles[] = { [HINDRANCE_CHANGED] = "changed",
						 [HINDRANCE_NOT_KEPT] = "not_kept",
						 [HINDRANCE_EVICTED] = "evicted",
						 [HINDRANCE_FAILED] = "failed" };
	cJSON *change = request_message("kind", kind_of(object));
	char id[ID_SIZE], entry[2 * ID_SIZE + 24];

	snprintf(entry, sizeof(entry), "%s.%zu", id_format(id, object->first->operation->id),
		 object->first->number);
	cJSON_AddStringToObject(change, "path", object->url);
	if (object->repair == REPAIR_MOVE_BACK)
		cJSON_AddStringToObject(change, "now", net->objects[object->lies_at - 1].url);
	cJSON_AddBoolToObject(change, "directory", object->directory);
	cJSON_AddNumberToObject(change, "size", (double)size_of(object));
	cJSON_AddStringToObject(change, "entry", entry);
	if (object->hindrance) {
		cJSON_AddStringToObject(change, "obstacle", obstacles[object->hindrance]);
		cJSON_AddStringToObject(change, "note", object->note ? object->note : "");
	}
	return change;
}

static cJSON *describe(const struct undoing *undoing)
{
	const struct net *net = &undoing->net;
	cJSON *result = cJSON_CreateObject(), *changes = cJSON_CreateArray();
	uint64_t restored = 0, directories = 0, moved = 0, in_the_way = 0, conflicts = 0,
		 failed = 0;

	for (size_t i = 0; i < net->count; i++) {
		const struct net_object *object = &net->objects[i];

		if (!object->repair || !object->hindrance)
			continue;
		cJSON_AddItemToArray(changes, describe_change(net, object));
		conflicts += object->hindrance == HINDRANCE_CHANGED;
		failed += object->hindrance != HINDRANCE_CHANGED;
	}
	for (size_t i = 0; i < net->count; i++) {
		const struct net_object *object = &net->objects[i];

		if (!is_to_be_repaired(object))
			continue;
		cJSON_AddItemToArray(changes, describe_change(net, object));
		restored += object->repair == REPAIR_PUT_BACK && !object->directory;
		directories += object->repair == REPAIR_PUT_BACK && object->directory;
		moved += object->repair == REPAIR_MOVE_BACK;
		in_the_way += object->now.path && !object->holds;
	}
	request_add_ids(result, undoing->request);
	cJSON_AddNumberToObject(result, "restored", (double)restored);
	cJSON_AddNumberToObject(result, "folders", (double)directories);
	cJSON_AddNumberToObject(result, "moved", (double)moved);
	cJSON_AddNumberToObject(result, "trashed",
				(double)(undoing->dry_run ? in_the_way : undoing->trashed));
	cJSON_AddNumberToObject(result, "conflicts", (double)conflicts);
	cJSON_AddNumberToObject(result, "failed", (double)failed);
	cJSON_AddBoolToObject(result, "needs_approval", !undoing->automatic);
	cJSON_AddItemToObject(result, "changes", changes);
	return result;
}

// The rules are checked before any connection is made, and again on what is left to do.
static int undo(struct undoing *undoing)
{
	if (read_entries(undoing) < 0 || permit_repairs(undoing) < 0 ||
	    net_look(&undoing->net) < 0 || permit_repairs(undoing) < 0)
		return -1;
	if (undoing->dry_run)
		undoing->request->verdict = "dry-run";
	return undoing->dry_run || undoing->count == 0 ? 0 : carry_out(undoing);
}

cJSON *method_undo(struct request *request, enum action action)
{
	const cJSON *arguments = request->arguments;
	struct undoing undoing = {
		.request = request,
		.net = { .request = request,
			 .force = wire_flag(arguments, "force"),
			 .keep_new = wire_flag(arguments, "keep_new") },
		.dry_run = wire_flag(arguments, "dry_run"),
	};
	cJSON *result = undo(&undoing) == 0 ? describe(&undoing) : NULL;

	(void)action;
	net_clear(&undoing.net);
	for (size_t i = 0; i < undoing.operation_count; i++)
		operation_free(undoing.operations[i]);
	free(undoing.operations);
	free(undoing.entries);
	map_clear(&undoing.operation_numbers);
	map_clear(&undoing.unfinished);
	return result;
}
