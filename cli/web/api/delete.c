// SPDX-License-Identifier: MIT
// The only calls that destroy.
#include "cli/web/item.h"
#include "cli/web/routes.h"

static cJSON *reply_with(struct api_request *request, const struct deletion *deletion)
{
	cJSON *reply = cJSON_CreateObject();

	service_end_change(request->service);
	json_add_count(reply, "deleted", deletion->deleted);
	json_add_count(reply, "freed", deletion->freed);
	return reply;
}

cJSON *api_delete(struct api_request *request)
{
	struct deletion deletion = { 0 };
	struct item item;

	if (item_open(&item, request) && *item.inside)
		request_fail(request, FAULT_USAGE,
			     "this folder was kept whole, and can only be deleted whole");
	if (!request->fault.code)
		trash_delete(request->service->root, item.id, &(struct observer){ 0 }, &deletion,
			     &request->fault);
	item_close(&item);
	return reply_with(request, &deletion);
}

// What was kept after the question was asked stays.
cJSON *api_empty(struct api_request *request)
{
	const struct observer observer = { service_progress, .context = request->service };
	struct deletion deletion = { 0 };
	uint64_t newest = 0;

	if (!request_id(request, "newest", &newest) || !newest)
		return request_fail(request, FAULT_USAGE,
				    "newest must be the id that /api/usage gave");
	trash_empty(request->service->root, newest, &observer, &deletion, &request->fault);
	return reply_with(request, &deletion);
}
