// SPDX-License-Identifier: MIT
// An agent can look into the trash and mend its mistakes. Nothing here destroys anything.
#include "backends/trash/journal/catalog.h"
#include "backends/trash/journal/contents.h"
#include "backends/trash/keep/protect.h"
#include "backends/trash/undo/restore.h"
#include "backends/trash/undo/undo.h"
#include "cli/arguments.h"
#include "cli/mcp/fence.h"
#include "cli/mcp/tools.h"
#include "cli/output/describe.h"
#include "cli/output/json.h"
#include "cli/remote-undo.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>

#define DEFAULT_ITEMS 50
#define MOST_ITEMS 1000

struct listing {
	size_t room;
	cJSON *items;
};

// Returns 1 when there is more than fits.
static int list_item(const struct kept *kept, void *context)
{
	struct listing *listing = context;

	if (listing->room-- == 0)
		return 1;
	cJSON_AddItemToArray(listing->items, json_kept(kept));
	return 0;
}

static cJSON *search(const struct tool_work *work, const cJSON *arguments)
{
	const char *path = wire_string(arguments, "path");
	uint64_t limit = wire_count(arguments, "limit");
	cJSON *result = cJSON_CreateObject();
	struct listing listing = { limit > MOST_ITEMS ? MOST_ITEMS
				   : limit            ? limit
						      : DEFAULT_ITEMS,
				   cJSON_AddArrayToObject(result, "items") };
	char *real = *path ? resolve_name(path) : NULL;
	const struct criteria criteria = { .path = real,
					   .notable = !wire_flag(arguments, "scratch") };
	int more = *path && !real
			   ? -1
			   : contents_each(work->settings->root, &criteria, list_item, &listing);

	if (more < 0) {
		fault_errno(work->fault, "cannot search the trash");
		cJSON_Delete(result);
		result = NULL;
	}
	cJSON_AddBoolToObject(result, "truncated", more > 0);
	free(real);
	return result;
}

static cJSON *list(const struct tool_work *work, const cJSON *arguments)
{
	return fence_check_spelling(wire_string(arguments, "path"), work->fault) < 0
		       ? NULL
		       : search(work, arguments);
}

struct mending {
	const struct tool_work *work;
	const struct settings *settings;
	struct fault *fault;
	struct id id; // zeroed if none was given
	char *path, *to;
	struct selection selection;
	struct repair_observer observer;
	struct repair_totals totals;
	uint64_t left_out;
	cJSON *for_gate; // the arguments of "remote_undo", or NULL
};

static void note_problem(const char *path, int cause, void *context)
{
	struct fault *fault = context;

	if (!fault->code)
		fault_set(fault,
			  cause == REPAIR_PROTECTED ? FAULT_DENIED
						    : fault_from_name(report_code(cause)),
			  "cannot bring back %s: %s", shown(path), report_cause(cause));
}

static void leave_to_gate(struct mending *mending, struct kept *const steps[], size_t count)
{
	if (remote_undo_count(steps, count) > 0)
		mending->for_gate = remote_undo_arguments(steps, count);
}

// What could not be kept, and what lay on a sandbox's own volume.
static uint64_t count_left_out(const struct operation *operation)
{
	uint64_t count = 0;

	for (size_t i = 0; i < operation->count; i++) {
		const struct kept *kept = &operation->entries[i];

		count += kept->state == KEPT_PENDING &&
			 (kept->kind == RECORD_LOST || kept->entry.flags & ENTRY_ASTRAY);
	}
	return count;
}

static int undo_operation(struct mending *mending)
{
	struct selection *selection = &mending->selection;

	mending->left_out = count_left_out(selection->operations[0]);
	if (selection_order(selection) < 0)
		return fault_errno(mending->fault, "cannot read the trash");
	if (selection->step_count == 0)
		return fault_set(
			mending->fault, FAULT_NOT_FOUND,
			"that operation has nothing left that can be undone; `belay show` says why");
	leave_to_gate(mending, selection->steps, selection->step_count);
	if (undo(mending->settings, selection, &mending->observer, &mending->totals) < 0)
		return fault_errno(mending->fault, "cannot undo");
	return 0;
}

static int restore_remote(struct mending *mending, const struct candidate *chosen)
{
	struct operation *operation = operation_load(mending->settings->root, chosen->op);
	struct kept **steps = NULL;
	size_t count = 0;
	int result = 0;

	if (operation)
		steps = remote_undo_choose(operation, mending->path, chosen->number, chosen->mode,
					   &count);
	if (steps)
		leave_to_gate(mending, steps, count);
	else
		result = fault_errno(mending->fault, "cannot restore %s", shown(mending->path));
	free(steps);
	operation_free(operation);
	return result;
}

// A copy of a key is the key, and a copy of a folder could land on what is protected.
static int check_places(const struct mending *mending, const struct candidate *chosen)
{
	const struct settings *fenced = mending->settings;
	const char *to = mending->to;
	struct statx status;

	if (protect_covers(fenced, mending->path) ||
	    (to && (protect_lies_below(fenced, mending->path) || protect_lies_below(fenced, to))))
		return fault_set(
			mending->fault, FAULT_DENIED,
			"this would touch belay's own files or the user's keys; the user can do it with `belay trash restore`");
	if (to && fence_check_unapproved(to, mending->fault) < 0)
		return -1;
	if (to && path_stat(to, &status) == 0)
		return fault_set(mending->fault, FAULT_EXISTS,
				 "%s exists; give `to` a name that is free", shown(to));
	if (!to && chosen->astray)
		return fault_set(
			mending->fault, FAULT_USAGE,
			"%s was on a sandbox's own volume; say where it is to go with `to`",
			shown(mending->path));
	return 0;
}

static int restore_one_of(struct mending *mending, const struct candidate *candidates, size_t count)
{
	const struct candidate *chosen = NULL;

	for (size_t i = 0; i < count && !chosen; i++)
		if (!mending->id.number || candidates[i].number == mending->id.number)
			chosen = &candidates[i];
	if (!chosen)
		return fault_set(
			mending->fault, FAULT_NOT_FOUND,
			"the trash has no such version of %s; trash_list shows what it has",
			shown(mending->path));
	if (check_places(mending, chosen) < 0)
		return -1;
	if (resolve_is_url(mending->path) && !mending->to)
		return restore_remote(mending, chosen);
	if (restore(mending->settings, mending->path, chosen, mending->id.op ? 1 : count,
		    mending->to, &mending->observer, &mending->totals) < 0)
		return fault_errno(mending->fault, "cannot restore %s", shown(mending->path));
	return 0;
}

static int restore_path(struct mending *mending)
{
	struct candidate *candidates = NULL;
	size_t count = 0;
	int result = restore_candidates(mending->settings->root, mending->path, mending->id.op,
					&candidates, &count) < 0
			     ? fault_errno(mending->fault, "cannot read the trash")
			     : restore_one_of(mending, candidates, count);

	free(candidates);
	return result;
}

// Sets *path to what the id names.
static int load_id(struct mending *mending, const char *word, const char **path)
{
	const struct operation *operation;

	if (!arguments_parse_id(word, &mending->id))
		return fault_set(mending->fault, FAULT_USAGE, "%s is no id; trash_list gives them",
				 shown(word));
	if (selection_add(&mending->selection, mending->id.op) < 0 && errno != ENOENT)
		return fault_errno(mending->fault, "cannot read the trash");
	operation = mending->selection.count ? mending->selection.operations[0] : NULL;
	if (!operation || mending->id.number > operation->count)
		return fault_set(mending->fault, FAULT_NOT_FOUND,
				 "the trash has nothing by the id %s; trash_list shows what it has",
				 shown(word));
	*path = mending->id.number ? operation->entries[mending->id.number - 1].entry.path
				   : operation->summary.path;
	return 0;
}

static int mend_here(struct mending *mending, const cJSON *arguments)
{
	const char *id = wire_string(arguments, "id"), *path = wire_string(arguments, "path"),
		   *to = wire_string(arguments, "to"), *named = "";

	if (!*id && !*path)
		return fault_set(mending->fault, FAULT_USAGE, "trash_restore needs id or path");
	if (fence_check_spelling(path, mending->fault) < 0 ||
	    (*id && load_id(mending, id, &named) < 0) ||
	    (*to && fence_check(mending->settings, to, mending->fault) < 0))
		return -1;
	if (!*path && !*to && !mending->id.number)
		return undo_operation(mending);
	mending->path = *path ? resolve_name(path) : strdup(named);
	if (!mending->path || (*to && !(mending->to = resolve_name(to))))
		return fault_errno(mending->fault, "cannot resolve the path");
	return restore_path(mending);
}

static int mend_there(struct mending *mending)
{
	cJSON *result = tools_ask_gate(mending->work, "remote_undo", mending->for_gate);

	if (!result)
		return -1;
	remote_undo_add_totals(&mending->totals, result);
	cJSON_Delete(result);
	return 0;
}

static cJSON *outcome_of(const struct mending *mending)
{
	const struct repair_totals *totals = &mending->totals;
	cJSON *result;

	if (totals->problems) {
		fault_set(mending->fault, mending->fault->code, "%s (%s in all; %s brought back)",
			  mending->fault->message, shown_count(totals->problems, "problem"),
			  shown_count(totals->restored, "file"));
		return NULL;
	}
	result = cJSON_CreateObject();
	if (mending->path)
		json_add_name(result, "path", mending->to ? mending->to : mending->path);
	if (totals->op)
		json_add_id(result, "op", totals->op, 0);
	if (mending->left_out)
		json_add_count(result, "left_out", mending->left_out);
	json_add_count(result, "restored", totals->restored);
	json_add_count(result, "moved", totals->moved);
	json_add_count(result, "trashed", totals->displaced);
	return result;
}

// The lock is not held while the gate waits for the user.
static cJSON *mend(const struct tool_work *work, const cJSON *arguments)
{
	cJSON *result = NULL;
	struct mending mending = { work, work->settings, work->fault,
				   .selection = { .root = work->settings->root },
				   .observer = { NULL, note_problem, work->fault } };
	int lock = catalog_lock(work->settings->root, 0);
	int status = lock < 0 ? fault_errno(work->fault, "cannot lock the trash")
			      : tools_check_wanted(work->fault);

	if (status == 0)
		status = mend_here(&mending, arguments);
	sys_close(lock);
	if (status == 0 && mending.for_gate)
		status = mend_there(&mending);
	if (status == 0)
		result = outcome_of(&mending);
	selection_clear(&mending.selection);
	free(mending.path);
	free(mending.to);
	cJSON_Delete(mending.for_gate);
	return result;
}

// clang-format off
const struct own_tool tool_trash_list = {
	{ "trash_list", "List the trash",
	  "Lists files and folders that were deleted or overwritten and can be brought back, local and remote, newest first. Use it as soon as something seems to have been lost.",
	  0,
	  FIELDS(MAY("path", STRING, "Only what came from this local path or remote URL, or from below it"),
		 MAY("limit", COUNT, "50 by default, 1000 at most"),
		 MAY("scratch", FLAG, "Also what can be rebuilt, such as node_modules")),
	  FIELDS(LIST_OF("items", "Newest first", FIELDS(
			 MUST("id", STRING, "Of this version, for trash_restore"),
			 MUST("op", STRING, "Of all that the same command destroyed, for trash_restore"),
			 MUST("path", STRING, "Where it was"),
			 MUST("time", STRING, "RFC 3339, in UTC"),
			 MUST("action", STRING, "removed or overwritten"),
			 MUST("type", STRING, "file, directory and so on"),
			 MUST("files", NUMBER, "How many it holds"),
			 MUST("size", NUMBER, "In bytes"))),
		 MUST("truncated", FLAG, "Whether there is more: narrow it with path")) },
	list,
};

const struct own_tool tool_trash_restore = {
	{ "trash_restore", "Restore from the trash",
	  "Brings back what was deleted or overwritten. Give a path for its newest version, an item's id for that version, or an op to undo the whole operation. What is there now is replaced, and goes to the trash itself. Restoring to a remote may wait for the user's approval: on PENDING, tell the user the id, and call again once they have approved.",
	  TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS,
	  FIELDS(MAY("id", STRING, "An id or an op, from trash_list or from another tool's result"),
		 MAY("path", STRING, "A local path or remote URL; it may lie inside a deleted folder. With id, that version of it"),
		 MAY("to", STRING, "A free name in or below the working folder, with no part that starts with a dot: put a copy there instead")),
	  FIELDS(MAY("path", STRING, "Where it is now"),
		 MAY("op", STRING, "Of this restore, which can be undone in turn"),
		 MUST("restored", NUMBER, "Files brought back"),
		 MAY("left_out", NUMBER, "Items of the operation that did not come back: never kept, or from a sandbox's own volume"),
		 MUST("moved", NUMBER, "Moves reversed"),
		 MUST("trashed", NUMBER, "Files that were in the way")) },
	mend,
};
// clang-format on
