// SPDX-License-Identifier: MIT
// A page of operations. Pages are bounded by ids, so they hold still while new operations arrive.
#include "cli/web/routes.h"

struct operation_page {
	size_t room;
	bool oldest_first;
	cJSON *operations;
};

// Returns 1 when there is more than fits.
static int add_operation(struct operation *operation, void *context)
{
	struct operation_page *timeline = context;

	if (!operation_is_real(operation))
		return 0;
	if (timeline->room-- == 0)
		return 1;
	cJSON_InsertItemInArray(timeline->operations, timeline->oldest_first ? 0 : INT_MAX,
				json_operation(operation));
	return 0;
}

// Returns whether there are more.
static bool fill(struct api_request *request, const struct query *query, size_t room, cJSON *list)
{
	struct operation_page timeline = { room, query->oldest_first, list };

	return trash_each_operation(request->service->root, query, add_operation, &timeline,
				    &request->fault) > 0;
}

cJSON *api_timeline(struct api_request *request)
{
	struct query ahead = { .before = UINT64_MAX,
			       .oldest_first = request_text(request, "after") };
	struct query behind = { .oldest_first = !ahead.oldest_first };
	size_t limit, total;
	bool all = false, more;
	cJSON *reply;

	if (!request_id(request, "before", &ahead.before) ||
	    !request_id(request, "after", &ahead.after) || !request_switch(request, "all", &all) ||
	    !request_limit(request, &limit))
		return NULL;
	if (request_text(request, "before") && ahead.oldest_first)
		return request_fail(request, FAULT_USAGE, "give before or after, not both");
	ahead.notable = behind.notable = !all;
	ahead.before += ahead.before == 0;
	if (ahead.oldest_first)
		behind.before = ahead.after + 1;
	else
		behind.after = ahead.before - 1;
	reply = cJSON_CreateObject();
	more = fill(request, &ahead, limit, cJSON_AddArrayToObject(reply, "operations"));
	cJSON_AddBoolToObject(reply, ahead.oldest_first ? "newer" : "older", more);
	cJSON_AddBoolToObject(reply, ahead.oldest_first ? "older" : "newer",
			      fill(request, &behind, 0, NULL));
	trash_count(request->service->root, &total, &(uint64_t){ 0 }, &request->fault);
	json_add_count(reply, "total", total);
	return reply;
}
