// SPDX-License-Identifier: MIT
// A page of operations. Pages are bounded by ids, so they hold still while new operations arrive,
// and only the journals of the page itself are read.
#include "backends/trash/journal/catalog.h"
#include "cli/web/routes.h"
#include "common/array.h"

#include <stdlib.h>

enum direction {
	TO_NEWER = -1,
	TO_OLDER = 1,
};

struct timeline {
	struct request *request;
	bool all;
	uint64_t *ids; // newest first
	size_t count;
};

static int add_id(uint64_t id, void *context)
{
	struct timeline *timeline = context;
	uint64_t *slot = ARRAY_PUSH(timeline->ids, timeline->count);

	if (slot)
		*slot = id;
	return slot ? 0 : -1;
}

// The first operation to list from *at on, with *at moved past it. NULL at the end.
static struct operation *next(struct timeline *timeline, size_t *at, enum direction direction)
{
	const char *root = timeline->request->service->root;

	// Stepping back from 0 wraps around, and so ends the loop too.
	while (*at < timeline->count) {
		struct operation *operation = operation_peek(root, timeline->ids[*at]);

		*at += (size_t)direction;
		if (!operation && errno != ENOENT) {
			request_fail_errno(timeline->request, errno, "cannot read the trash at",
					   root);
			break;
		}
		if (operation && operation_is_real(operation) &&
		    (timeline->all || operation_is_notable(operation)))
			return operation;
		operation_free(operation);
	}
	return NULL;
}

static bool has_more(struct timeline *timeline, size_t at, enum direction direction)
{
	struct operation *operation = next(timeline, &at, direction);
	bool found = operation != NULL;

	operation_free(operation);
	return found;
}

static cJSON *page_from(struct timeline *timeline, size_t start, enum direction direction,
			size_t limit)
{
	cJSON *reply = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(reply, "operations");
	struct operation *operation;
	size_t at = start;
	bool ahead, behind;

	for (size_t i = 0; i < limit && (operation = next(timeline, &at, direction)); i++) {
		cJSON_InsertItemInArray(list, direction == TO_NEWER ? 0 : (int)i,
					json_operation(operation));
		operation_free(operation);
	}
	ahead = has_more(timeline, at, direction);
	behind = has_more(timeline, start - (size_t)direction, -direction);
	cJSON_AddBoolToObject(reply, "older", direction == TO_OLDER ? ahead : behind);
	cJSON_AddBoolToObject(reply, "newer", direction == TO_OLDER ? behind : ahead);
	json_add_count(reply, "total", timeline->count);
	return reply;
}

static size_t count_above(const struct timeline *timeline, uint64_t id)
{
	size_t count = 0;

	while (count < timeline->count && timeline->ids[count] > id)
		count++;
	return count;
}

cJSON *api_timeline(struct request *request)
{
	struct timeline timeline = { .request = request };
	uint64_t before = UINT64_MAX, after = 0;
	cJSON *reply;
	size_t limit;

	if (!request_id(request, "before", &before) || !request_id(request, "after", &after) ||
	    !request_switch(request, "all", &timeline.all) || !request_limit(request, &limit))
		return NULL;
	if (request_text(request, "before") && request_text(request, "after"))
		return request_fail(request, "USAGE", "give before or after, not both");
	if (catalog_each_id(request->service->root, "", add_id, &timeline) < 0)
		reply = request_fail_errno(request, errno, "cannot read the trash at",
					   request->service->root);
	else if (request_text(request, "after"))
		reply = page_from(&timeline, count_above(&timeline, after) - 1, TO_NEWER, limit);
	else
		reply = page_from(&timeline, count_above(&timeline, before ? before - 1 : 0),
				  TO_OLDER, limit);
	free(timeline.ids);
	return reply;
}
