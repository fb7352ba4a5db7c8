// SPDX-License-Identifier: MIT
// An agent can look into the trash and mend its mistakes. Nothing here destroys anything.
#include "cli/arguments.h"
#include "cli/mcp/fence.h"
#include "cli/mcp/tools.h"
#include "cli/output/json.h"
#include "cli/recover.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>

#define DEFAULT_ITEMS 50
#define MOST_ITEMS 1000

struct item_page {
	size_t room;
	cJSON *items;
};

// Returns 1 when there is more than fits.
static int list_item(const struct kept *kept, void *context)
{
	struct item_page *listing = context;

	if (listing->room-- == 0)
		return 1;
	cJSON_AddItemToArray(listing->items, json_kept(kept));
	return 0;
}

// Sets *real to the path to free, or to NULL for "".
static int resolve_argument(const char *path, char **real, struct fault *fault)
{
	if (fence_check_spelling(path, fault) < 0)
		return -1;
	*real = *path ? resolve_name(path) : NULL;
	return *path && !*real ? fault_errno(fault, "cannot resolve %s", shown(path)) : 0;
}

static cJSON *list(const struct tool_work *work, const cJSON *arguments)
{
	struct query query = { .notable = !wire_flag(arguments, "scratch") };
	struct item_page page = { .room = wire_count(arguments, "limit") };
	cJSON *result;
	char *path;
	int more;

	if (resolve_argument(wire_string(arguments, "path"), &path, work->fault) < 0)
		return NULL;
	if (page.room == 0 || page.room > MOST_ITEMS)
		page.room = page.room ? MOST_ITEMS : DEFAULT_ITEMS;
	query.path = path;
	result = cJSON_CreateObject();
	page.items = cJSON_AddArrayToObject(result, "items");
	more = trash_each_item(work->settings->root, &query, list_item, &page, work->fault);
	free(path);
	cJSON_AddBoolToObject(result, "truncated", more > 0);
	if (more >= 0)
		return result;
	cJSON_Delete(result);
	return NULL;
}

static cJSON *undo_operation(const struct tool_work *work, uint64_t op)
{
	const struct span span = { SPAN_IDS, &op, .id_count = 1 };
	struct plan *plan = trash_plan(work->settings, &span, 0, work->fault);
	struct recovery recovery = tools_recovery(work);
	cJSON *result;

	result = plan ? tools_undo(work, &recovery, plan) : NULL;
	plan_free(plan);
	return result;
}

static int restore_version(struct recovery *recovery, struct versions *versions, const char *path,
			   struct id id, const char *to)
{
	if (trash_choose(versions, recovery->settings->root, path, id, &recovery->fault) < 0 ||
	    fence_check_restore(recovery->settings, versions->path, to, &recovery->fault) < 0)
		return -1;
	return recover_version(recovery, versions, to);
}

static cJSON *restore(const struct tool_work *work, const cJSON *arguments)
{
	const char *word = wire_string(arguments, "id"), *target = wire_string(arguments, "to");
	struct recovery recovery = tools_recovery(work);
	struct fault *fault = &recovery.fault;
	struct versions versions = { 0 };
	char *path = NULL, *to = NULL;
	struct id id = { 0 };
	cJSON *result;
	int status;

	if (*word && !arguments_parse_id(word, &id))
		status = fault_set(fault, FAULT_USAGE, "%s is no id; trash_list gives them",
				   shown(word));
	else if (resolve_argument(wire_string(arguments, "path"), &path, fault) < 0 ||
		 (*target && fence_check(work->settings, target, fault) < 0) ||
		 resolve_argument(target, &to, fault) < 0)
		status = -1;
	else if (!*word && !path)
		status = fault_set(fault, FAULT_USAGE, "trash_restore needs id or path");
	else if (!path && !to && !id.number)
		return undo_operation(work, id.op);
	else
		status = restore_version(&recovery, &versions, path, id, to);
	result = tools_recovery_end(work, &recovery, status);
	if (result && versions.path)
		json_add_name(result, "path", to ? to : versions.path);
	trash_versions_clear(&versions);
	free(path);
	free(to);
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
			 MUST("action", STRING, "removed, replaced or overwritten"),
			 MUST("type", STRING, "file, folder, link or special"),
			 MUST("files", NUMBER, "How many it holds"),
			 MUST("size", NUMBER, "In bytes"),
			 MUST("state", STRING, "kept"),
			 MUST("scratch", FLAG, "Whether it can be rebuilt"),
			 MUST("sandbox", FLAG, "Whether the path is a sandbox's own, so that it needs `to`"))),
		 MUST("truncated", FLAG, "Whether there is more: narrow it with path")) },
	list,
};

const struct own_tool tool_trash_restore = {
	{ "trash_restore", "Restore from the trash",
	  "Brings back what was deleted or overwritten. Give a path for its newest version, an item's id for that version, or an op to undo the whole operation where nothing has changed since. What is replaced goes to the trash itself. Restoring to a remote may wait for the user's approval: on PENDING, tell the user the id, and call again once they have approved.",
	  TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS,
	  FIELDS(MAY("id", STRING, "An id or an op, from trash_list or from another tool's result"),
		 MAY("path", STRING, "A local path or remote URL; it may lie inside a deleted folder. With id, that version of it"),
		 MAY("to", STRING, "A free name in or below the working folder, with no part that starts with a dot: put a copy there instead")),
	  FIELDS(MAY("path", STRING, "Where it is now"),
		 MAY("op", STRING, "Of this restore, which can be undone in turn"),
		 MUST("restored", NUMBER, "Files brought back"),
		 MAY("left_out", NUMBER, "Items of the operation that stay in the trash, being from a sandbox's own volume"),
		 MAY("irreversible", NUMBER, "Remote actions of the operation that are still in effect"),
		 MUST("moved", NUMBER, "Moves reversed"),
		 MUST("trashed", NUMBER, "Files that were in the way")) },
	restore,
};
// clang-format on
