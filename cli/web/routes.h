// SPDX-License-Identifier: MIT
// The JSON API. belay-web(1) describes the routes that scripts may rely on; the others are the
// page's own.
#ifndef BELAY_WEB_ROUTES_H
#define BELAY_WEB_ROUTES_H

#include "cli/web/request.h"

// Returns the reply, which is thrown away if the request has failed.
typedef cJSON *route_handler(struct api_request *request);

struct route {
	const char *method; // "POST" if it changes anything, else "GET"
	const char *path;
	route_handler *handle;
	const char *takes[MOST_ARGUMENTS];
};

const struct route *route_find(const char *path);

// In api/.
route_handler api_status, api_usage, api_timeline, api_browse, api_search, api_preview, api_diff,
	api_plan, api_undo, api_restore, api_delete, api_empty, api_remote, api_approve, api_deny,
	api_cancel, api_steps, api_projects, api_review, api_files, api_versions, api_compare,
	api_log, api_stop, api_revoke;

#endif
