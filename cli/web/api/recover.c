// SPDX-License-Identifier: MIT
// Undo, its plan, and restore.
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "cli/web/subject.h"
#include "cli/web/task.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>

static cJSON *end_change(struct task *task, struct api_request *request)
{
	const struct recovery *recovery = &task->recovery;
	cJSON *reply = json_totals(&recovery->outcome);

	task_end(task);
	service_end_change(task->service);
	cJSON_AddItemToObject(reply, "problems", task->problems);
	json_add_id(reply, "remote_id", recovery->outcome.remote_op, 0);
	json_add_id(reply, "step", recovery->outcome.step, 0);
	json_add_count(reply, "conflicts", recovery->conflicts);
	json_add_count(reply, "effects", recovery->effects);
	if (recovery->gate_failed)
		cJSON_AddItemToObject(reply, "remote_error", json_fault(&recovery->fault));
	else if (recovery->fault.code)
		request->fault = recovery->fault;
	return reply;
}

static int hash_conflict(const struct change *change, void *hash)
{
	if (obstacle_is_conflict(change->obstacle))
		*(uint64_t *)hash += hash_of_string(change->path);
	return 0;
}

// The word that forces an undo. It holds only for the conflicts that the plan has shown.
static const char *force_word(char word[ID_SIZE], const struct recovery *recovery,
			      struct plan *plan)
{
	uint64_t hash = HASH_START;

	recover_each_change(recovery, plan, hash_conflict, &hash);
	return id_format(word, hash);
}

struct plan_page {
	const struct recovery *recovery;
	struct plan *plan;
	size_t limit, total, remote;
	cJSON *steps, *conflicts, *effects;
	cJSON *replaced, *forced; // today's files that an undo takes away, and that only force does
	cJSON *displaced;         // whichever of those two the change in hand adds to
};

static void add_path(cJSON *list, const char *path)
{
	cJSON *object = cJSON_CreateObject();

	json_add_name(object, "path", path);
	cJSON_AddItemToArray(list, object);
}

static int add_if_present(const struct file_state *before, const struct file_state *after,
			  void *context)
{
	const char *path = before->path ? before->path : after->path;
	struct statx today;

	if (path_stat(path, &today) == 0)
		add_path(((struct plan_page *)context)->displaced, path);
	return 0;
}

static int add_displaced(struct plan_page *page, const struct change *change)
{
	struct statx today;

	if (change->kind == CHANGE_METADATA || change->kind == CHANGE_REPOSITORY)
		return 0;
	if (change->remote) {
		if (change->kind == CHANGE_MODIFIED || change->kind == CHANGE_CREATED ||
		    change->obstacle)
			add_path(page->displaced, change->path);
		return 0;
	}
	if (path_stat(change->path, &today) < 0)
		return 0;
	if (S_ISDIR(today.stx_mode) && S_ISDIR(change->mode))
		return plan_each_file(page->plan, change, add_if_present, page);
	add_path(page->displaced, change->path);
	return 0;
}

static int add_step(const struct change *change, void *context)
{
	struct plan_page *page = context;
	bool conflict = obstacle_is_conflict(change->obstacle);
	struct statx today;

	if (conflict || change->kind == CHANGE_EFFECT)
		cJSON_AddItemToArray(conflict ? page->conflicts : page->effects,
				     subject_change_json(change));
	page->displaced = conflict ? page->forced : page->replaced;
	if (!recover_reverses(page->recovery, change))
		return conflict ? add_displaced(page, change) : 0;
	page->remote += change->remote;
	if (page->total++ < page->limit) {
		cJSON *step = subject_change_json(change);

		cJSON_AddBoolToObject(step, "occupied",
				      !change->remote && path_stat(change->path, &today) == 0 &&
					      !(S_ISDIR(today.stx_mode) && S_ISDIR(change->mode)));
		cJSON_AddItemToArray(page->steps, step);
	}
	return add_displaced(page, change);
}

static cJSON *plan_json(struct api_request *request, struct plan *plan, size_t limit, bool ask_gate)
{
	const struct ids *operations = &plan_summary(plan)->selection.operations;
	cJSON *reply = cJSON_CreateObject();
	char word[ID_SIZE];
	struct task task;
	struct plan_page page = { &task.recovery, plan, .limit = limit };

	page.steps = cJSON_AddArrayToObject(reply, "steps");
	page.conflicts = cJSON_AddArrayToObject(reply, "conflicts");
	page.effects = cJSON_AddArrayToObject(reply, "effects");
	page.replaced = cJSON_AddArrayToObject(reply, "replaced");
	page.forced = cJSON_AddArrayToObject(reply, "forced");
	task_begin(&task, request);
	if (ask_gate && recover_ask_gate(&task.recovery, plan) < 0)
		cJSON_AddItemToObject(reply, "remote_error", json_fault(&task.recovery.fault));
	if (recover_each_change(&task.recovery, plan, add_step, &page) < 0 ||
	    recover_preview(&task.recovery, plan) < 0)
		request_fail_errno(request, errno, "cannot read the trash at",
				   request->service->root);
	cJSON_AddStringToObject(reply, "force", force_word(word, &task.recovery, plan));
	task_end(&task);
	json_add_count(reply, "total", page.total);
	json_add_count(reply, "remote", page.remote);
	json_add_id(reply, "newest", operations->count ? operations->items[0] : 0, 0);
	json_add_count(reply, "failed", task.recovery.outcome.problems);
	cJSON_AddItemToObject(reply, "problems", task.problems);
	return reply;
}

static enum plan_flags read_flags(struct api_request *request)
{
	bool all = false;

	request_switch(request, "all", &all);
	return (all ? PLAN_ALL : 0) | (request_text(request, "force") ? PLAN_FORCE : 0);
}

cJSON *api_plan(struct api_request *request)
{
	struct subject subject = { 0 };
	bool ask_gate = false;
	cJSON *reply = NULL;
	size_t limit;

	if (request_limit(request, &limit) && request_switch(request, "ask_gate", &ask_gate) &&
	    subject_plan(&subject, request, read_flags(request)))
		reply = plan_json(request, subject.plan, limit, ask_gate);
	subject_close(&subject);
	return reply;
}

// Fails the request unless the conflicts, here and on the remotes, are those that the word is for.
static bool check_force(struct api_request *request, struct recovery *recovery, struct plan *plan,
			const char *force)
{
	char word[ID_SIZE];

	if (recover_ask_gate(recovery, plan) < 0)
		request->fault = recovery->fault;
	else if (strcmp(force, force_word(word, recovery, plan)) != 0)
		request_fail(
			request, FAULT_CHANGED,
			"the conflicts are no longer those that were shown, so nothing was changed; look at the plan again");
	recover_clear(recovery);
	return !request->fault.code;
}

cJSON *api_undo(struct api_request *request)
{
	const char *force = request_text(request, "force");
	enum plan_flags flags = read_flags(request);
	struct subject subject = { 0 };
	struct task task;

	task_begin(&task, request);
	task.recovery.flags = flags & ~PLAN_FORCE;
	if (subject_plan(&subject, request, task.recovery.flags) && force &&
	    check_force(request, &task.recovery, subject.plan, force)) {
		task.recovery.flags = flags;
		subject_plan(&subject, request, flags);
	}
	if (!request->fault.code)
		recover_undo(&task.recovery, subject.plan);
	subject_close(&subject);
	return end_change(&task, request);
}

// Returns the real path for a copy of `source`, to be freed, or fails the request. A word that ends
// in a slash names the directory for it.
static char *find_target(struct api_request *request, const char *word, const char *source)
{
	const char *home = text_starts_with(word, "~/") ? request->service->home : NULL;
	const char *name = text_ends_with(word, "/") ? path_name(source) : "";
	char *typed, *to = NULL;

	if (!home && *word != '/') {
		request_fail(request, FAULT_USAGE,
			     "give the copy a full path, starting with / or ~/");
		return NULL;
	}
	if (asprintf(&typed, "%s%s%s", home ? home : "", home ? word + 1 : word, name) >= 0) {
		to = resolve_name(typed);
		free(typed);
	}
	if (!to)
		request_fail_errno(request, errno, "cannot write to", word);
	return to;
}

// With a key, a version that was kept under another name goes to that path.
cJSON *api_restore(struct api_request *request)
{
	const char *word = request_text(request, "to");
	struct versions versions = { 0 };
	char *to = NULL, *path = NULL;
	struct task task;
	struct item item;
	cJSON *reply;

	task_begin(&task, request);
	if (item_open(&item, request) && item_read_key(request, &path) && !item.kept)
		request_fail(request, FAULT_USAGE, "an operation is undone, not restored");
	if (!request->fault.code && word)
		to = find_target(request, word, path ? path : item.path);
	if (!request->fault.code &&
	    trash_choose(&versions, request->service->root, path ? path : item.path, item.id,
			 &request->fault) == 0)
		recover_version(&task.recovery, &versions, to);
	reply = end_change(&task, request);
	if (to)
		json_add_name(reply, "to", to);
	trash_versions_clear(&versions);
	item_close(&item);
	free(path);
	free(to);
	return reply;
}

cJSON *api_stop(struct api_request *request)
{
	const char *name = request_text(request, "task");
	cJSON *reply = cJSON_CreateObject();

	cJSON_AddBoolToObject(reply, "stopped", name && task_stop(name));
	return reply;
}
