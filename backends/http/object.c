// SPDX-License-Identifier: MIT
#include "backends/http/object.h"

#include "backends/http/metadata.h"
#include "common/shown.h"
#include "common/sys.h"

#include <strings.h>

// Dates are in whole seconds, and the machines of one service differ a little.
#define DATE_SLACK 2

static int look(struct http_task *task, const char *key, struct http_object *object,
		struct http_reply *reply)
{
	const struct http_dialect *dialect = task->client->dialect;

	*object = (struct http_object){ 0 };
	task->gzip = false;
	if (dialect->head(task, key, reply) != 0)
		return -1;
	// GCS and R2 decompress a gzip object unless asked not to, and then state no length. R2
	// also compresses a plain one when asked, so only these are.
	task->gzip = !http_header(&reply->headers, dialect->size_header);
	if (task->gzip && dialect->head(task, key, reply) != 0)
		return -1;
	dialect->describe(reply, object);
	if (!http_header_number(&reply->headers, dialect->size_header, &object->size))
		return http_fail_garbled(task);
	return 0;
}

int http_look(struct http_task *task, const char *key, struct http_object *object,
	      struct storage_metadata *metadata)
{
	struct http_reply reply = { 0 };
	int result = look(task, key, object, &reply);

	if (result == 0 && metadata)
		result = http_read_metadata(task, key, &reply.headers, metadata);
	http_reply_clear(&reply);
	return result;
}

int http_describe_entry(struct storage_entry *entry, const char *key,
			const struct http_object *object)
{
	entry->size = object->size;
	entry->mtime = object->mtime;
	entry->path = strdup(key);
	entry->etag = object->etag[0] ? strdup(object->etag) : NULL;
	return entry->path && (entry->etag || !object->etag[0]) ? 0 : -1;
}

int http_check_version(struct http_task *task, const struct storage_entry *entry,
		       const struct http_object *object)
{
	if (object->size == entry->size &&
	    (!entry->etag || !object->etag[0] || strcasecmp(entry->etag, object->etag) == 0))
		return 0;
	return http_fail(task, FAULT_CHANGED, HTTP_CHANGED);
}

static int fail_exists(struct http_task *task, const char *key)
{
	return http_fail(task, FAULT_EXISTS, "%.400s exists; use --overwrite to replace it",
			 strcmp(key, task->path) == 0 ? "it" : shown(key));
}

int http_check_vacant(struct http_task *task, const char *key, enum storage_write write)
{
	struct http_object object;

	if (write == STORAGE_OVERWRITE)
		return 0;
	if (http_look(task, key, &object, NULL) == 0)
		return fail_exists(task, key);
	return task->retry.call.fault->code == FAULT_NOT_FOUND ? 0 : -1;
}

// Also after asking in vain: the refusal may have shown what server this is, and credentials that
// may only write cannot ask.
static bool can_rely_on_condition(const struct http_client *client,
				  const struct http_request *request)
{
	return request->exclusive && client->honours_conditions &&
	       (!request->copying || client->honours_on_copy);
}

int http_send_matching(struct http_task *task, struct http_request *request, const char *etag,
		       struct http_reply *reply)
{
	struct http_client *client = task->client;
	struct http_object now;
	bool looked;

	request->if_match = client->dialect->conditional && !client->refuses_if_match ? etag : NULL;
	if (http_send(task, request, reply) == 0)
		return 0;
	if (!request->if_match || (reply->status != 412 && !reply->unsupported))
		return -1;
	// Some servers lack the condition, and some take the quotes for part of the etag.
	looked = http_look(task, request->key, &now, NULL) == 0;
	if (!looked && task->retry.call.fault->code != FAULT_NOT_FOUND)
		return -1;
	if (looked && strcmp(now.etag, etag) != 0)
		return http_fail(task, FAULT_CHANGED, HTTP_CHANGED);
	// A copy has a second condition, on its source.
	client->refuses_if_match = looked && !request->copying;
	request->if_match = NULL;
	return http_send(task, request, reply);
}

int http_send_write(struct http_task *task, struct http_request *request, enum storage_write write,
		    struct http_reply *reply)
{
	struct http_client *client = task->client;
	const char *const *etags = task->retry.call.etags;

	for (;;) {
		int result;

		request->exclusive = write == STORAGE_CREATE && client->dialect->conditional &&
				     !client->refuses_conditions;
		if (!can_rely_on_condition(client, request) &&
		    http_check_vacant(task, request->key, write) != 0 &&
		    !(task->retry.call.fault->code == FAULT_PERMISSION &&
		      can_rely_on_condition(client, request)))
			return -1;
		result = http_send_matching(
			task, request, etags && write == STORAGE_OVERWRITE ? *etags : NULL, reply);
		task->written |= result == 0 || reply->in_doubt || task->in_doubt;
		if (result == 0)
			return 0;
		if (!request->exclusive || !reply->unsupported)
			break;
		client->refuses_conditions = true;
		client->honours_conditions = false;
	}
	if (request->exclusive && task->retry.call.fault->code == FAULT_CHANGED)
		return fail_exists(task, request->key);
	return -1;
}

bool http_may_have_landed(const struct http_task *task, const struct http_reply *reply)
{
	enum fault_code code = task->retry.call.fault->code;

	return reply->in_doubt && (code == FAULT_EXISTS || code == FAULT_CHANGED);
}

bool http_has_landed(struct http_task *task, const char *key, uint64_t size, const char *digest,
		     int64_t since)
{
	struct fault fault = *task->retry.call.fault;
	struct http_reply reply = { 0 };
	struct http_object object;
	bool landed = look(task, key, &object, &reply) == 0 && object.size == size &&
		      (!digest[0] || strcmp(digest, object.digest) == 0);
	// By the server's clock, which need not agree with ours.
	int64_t age = http_header_date(&reply.headers, "date") - object.mtime;

	http_reply_clear(&reply);
	*task->retry.call.fault = fault;
	return landed && age <= (sys_uptime() - since) / NS_PER_SECOND + DATE_SLACK;
}
