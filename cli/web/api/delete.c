// SPDX-License-Identifier: MIT
// The only calls that destroy.
#include "backends/trash/gc/evict.h"
#include "backends/trash/journal/catalog.h"
#include "cli/web/item.h"
#include "cli/web/routes.h"

struct deletion {
	struct request *request;
	size_t deleted, failed, total;
	uint64_t freed;
	int cause; // of the last failure
};

static cJSON *destroy(struct request *request, void (*work)(struct deletion *))
{
	struct deletion deletion = { .request = request };
	int lock = service_begin_change(request->service);
	cJSON *reply;

	if (lock < 0)
		return request_fail_errno(request, errno, "cannot use the trash at",
					  request->service->root);
	work(&deletion);
	service_end_change(request->service, lock);
	if (deletion.failed > 0)
		return request_fail(
			request, deletion.cause == EAGAIN ? "CHANGED" : report_code(deletion.cause),
			"%zu of %zu could not be deleted: %s", deletion.failed,
			deletion.failed + deletion.deleted,
			deletion.cause == EAGAIN ? "a program has just added to it; look again"
						 : report_cause(deletion.cause));
	reply = cJSON_CreateObject();
	json_add_count(reply, "deleted", deletion.deleted);
	json_add_count(reply, "freed", deletion.freed);
	return reply;
}

static void evict(struct deletion *deletion, const struct operation *operation,
		  const struct kept *only)
{
	const char *root = deletion->request->service->root;
	struct operation *rest;

	if ((only ? evict_entry(root, operation, only)
		  : evict_operation(root, operation->id, operation->length)) < 0) {
		deletion->cause = errno;
		deletion->failed++;
		return;
	}
	rest = only ? operation_peek(root, operation->id) : NULL;
	deletion->deleted++;
	deletion->freed += operation->summary.disk - (rest ? rest->summary.disk : 0);
	operation_free(rest);
}

static void delete_item(struct deletion *deletion)
{
	struct request *request = deletion->request;
	struct item item;

	if (item_open(&item, request)) {
		if (*item.inside)
			request_fail(request, "USAGE",
				     "this folder was kept whole, and can only be deleted whole");
		else if (item.kept && !kept_is_content(item.kept))
			request_fail(request, "NOT_FOUND", "the trash holds nothing for this");
		else
			evict(deletion, item.operation, item.kept);
	}
	item_close(&item);
}

cJSON *api_delete(struct request *request)
{
	return destroy(request, delete_item);
}

static int count_id(uint64_t id, void *total)
{
	(void)id;
	++*(size_t *)total;
	return 0;
}

static int delete_operation(struct operation *operation, void *context)
{
	struct deletion *deletion = context;

	service_progress(deletion->request->service, deletion->deleted, deletion->total);
	evict(deletion, operation, NULL);
	return 0;
}

// What was kept after the question was asked is not the user's to delete.
static void delete_through_newest(struct deletion *deletion)
{
	struct request *request = deletion->request;
	const char *root = request->service->root;
	uint64_t newest = 0;

	if (!request_id(request, "newest", &newest) || !newest)
		request_fail(request, "USAGE", "newest must be the id that /api/usage gave");
	else if (evict_leftovers(root) < 0 ||
		 catalog_each_id(root, "", count_id, &deletion->total) < 0 ||
		 catalog_each(root, 0, newest, delete_operation, deletion) < 0)
		request_fail_errno(request, errno, "cannot read the trash at", root);
}

cJSON *api_empty(struct request *request)
{
	return destroy(request, delete_through_newest);
}
