// SPDX-License-Identifier: MIT
#include "cli/web/routes.h"

static const struct route routes[] = {
	{ "GET", "/api/status", api_status, { NULL } },
	{ "GET", "/api/usage", api_usage, { NULL } },
	{ "GET", "/api/timeline", api_timeline, { "before", "after", "all", "limit" } },
	{ "GET", "/api/browse", api_browse, { "ref", "offset", "limit" } },
	{ "GET", "/api/search", api_search, { "text", "from", "all", "limit" } },
	{ "GET", "/api/preview", api_preview, { "ref" } },
	{ "GET", "/api/diff", api_diff, { "ref" } },
	{ "GET",
	  "/api/plan",
	  api_plan,
	  { "op", "run", "turn", "since", "key", "all", "limit", "ask_gate", "task" } },
	{ "GET",
	  "/api/steps",
	  api_steps,
	  { "before", "oldest", "run", "key", "class", "text", "like", "by_size", "limit" } },
	{ "GET", "/api/projects", api_projects, { "after" } },
	{ "GET",
	  "/api/review",
	  api_review,
	  { "op", "run", "turn", "all", "group", "offset", "limit" } },
	{ "GET", "/api/files", api_files, { "op", "run", "turn", "key", "offset" } },
	{ "GET", "/api/versions", api_versions, { "key", "offset", "limit" } },
	{ "GET", "/api/compare", api_compare, { "key", "from", "to" } },
	{ "GET", "/api/log", api_log, { "id" } },
	{ "GET", "/api/remote", api_remote, { NULL } },
	{ "POST",
	  "/api/undo",
	  api_undo,
	  { "op", "run", "turn", "since", "key", "all", "newest", "force", "task" } },
	{ "POST", "/api/restore", api_restore, { "ref", "key", "to", "task" } },
	{ "POST", "/api/stop", api_stop, { "task" } },
	{ "POST", "/api/delete", api_delete, { "ref" } },
	{ "POST", "/api/empty", api_empty, { "newest" } },
	{ "POST", "/api/approve", api_approve, { "digest", "for_run" } },
	{ "POST", "/api/revoke", api_revoke, { "id" } },
	{ "POST", "/api/deny", api_deny, { "digest" } },
	{ "POST", "/api/cancel", api_cancel, { "id" } },
};

const struct route *route_find(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(routes); i++)
		if (strcmp(routes[i].path, path) == 0)
			return &routes[i];
	return NULL;
}
