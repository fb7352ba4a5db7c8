// SPDX-License-Identifier: MIT
// Every change but a single delete is a PUT, told from an upload by its query alone. The reply to
// one that makes an object, the put result, is a credential: nothing of it is ever shown.
#include "backends/fds/fds.h"

#include "backends/http/multipart.h"
#include "backends/http/object.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define JSON_TYPE                                                                                  \
	{                                                                                          \
		"content-type", "application/json"                                                 \
	}

// Sends `document`, which is NULL if it could not be built, and deletes it.
static int send_document(struct http_task *task, struct http_request *request, cJSON *document,
			 enum storage_write write, struct http_reply *reply)
{
	char *text = cJSON_PrintUnformatted(document);
	int result;

	cJSON_Delete(document);
	if (!text) {
		errno = ENOMEM;
		return http_fail_errno(task);
	}
	request->body = http_text_body(text);
	result = http_send_write(task, request, write, reply);
	cJSON_free(text);
	return result;
}

// Sets *kept, unless that is NULL, to the field's text.
static int expect_field(struct http_task *task, const struct http_reply *reply, const char *name,
			char **kept)
{
	cJSON *root = fds_parse(reply);
	const char *text = fds_string(root, name);
	int result = text ? 0 : http_fail_garbled(task);

	if (text && kept) {
		*kept = strdup(text);
		result = *kept ? 0 : http_fail_errno(task);
	}
	cJSON_Delete(root);
	return result;
}

static const cJSON *find_failure(const cJSON *failures, const char *key)
{
	for (const cJSON *failure = failures->child; failure; failure = failure->next) {
		const char *name = fds_string(failure, "object_name");

		if (name && strcmp(name, key) == 0)
			return failure;
	}
	return NULL;
}

// The reply lists only the failures, so it proves nothing unless each of them is understood. Those
// keys are left unsettled: deleted singly, they succeed or give their own error.
static bool read_failures(const cJSON *failures, const char *const keys[], size_t count,
			  enum http_removal outcomes[])
{
	int unexplained = cJSON_GetArraySize(failures);

	if (!cJSON_IsArray(failures) || unexplained > (int)count)
		return false;
	for (size_t i = 0; i < count; i++)
		unexplained -= find_failure(failures, keys[i]) != NULL;
	for (size_t i = 0; !unexplained && i < count; i++)
		outcomes[i] = find_failure(failures, keys[i]) ? HTTP_UNSETTLED : HTTP_REMOVED;
	return !unexplained;
}

int fds_remove(struct http_task *task, const char *const keys[], const char *const etags[],
	       size_t count, enum http_removal outcomes[])
{
	struct http_request request = {
		.method = "PUT",
		.query = { { "deleteObjects", "" } },
		.headers = { JSON_TYPE },
		.long_reply = true,
	};
	struct http_reply reply = { 0 };
	int result = send_document(task, &request, cJSON_CreateStringArray(keys, (int)count),
				   STORAGE_OVERWRITE, &reply);

	(void)etags;

	if (result == 0) {
		cJSON *failures = fds_parse(&reply);

		task->in_doubt = !read_failures(failures, keys, count, outcomes);
		cJSON_Delete(failures);
	}
	http_reply_clear(&reply);
	return result;
}

int fds_receipt(struct http_task *task, const struct http_reply *reply, const unsigned char *md5,
		char **etag)
{
	// The server has checked it, and states none of its own.
	(void)md5;
	return expect_field(task, reply, etag ? "etag" : "objectName", etag);
}

int fds_begin(struct http_task *task, struct http_upload *upload)
{
	struct http_request request = {
		.method = "PUT",
		.key = upload->key,
		.query = { { "uploads", http_bare } },
		.metadata = upload->metadata,
	};
	struct http_reply reply = { 0 };
	int result = http_send(task, &request, &reply);

	if (result == 0)
		result = expect_field(task, &reply, "uploadId", &upload->id);
	http_reply_clear(&reply);
	return result;
}

static cJSON *make_manifest(const struct http_upload *upload)
{
	cJSON *root = cJSON_CreateObject();
	cJSON *list = cJSON_AddArrayToObject(root, "uploadPartResultList");

	for (size_t i = 0; i < upload->count; i++) {
		cJSON *part = list ? cJSON_CreateObject() : NULL;

		if (!cJSON_AddItemToArray(list, part) ||
		    !cJSON_AddNumberToObject(part, "partNumber", (double)(i + 1)) ||
		    !cJSON_AddStringToObject(part, "etag", upload->parts[i].etag) ||
		    !cJSON_AddNumberToObject(part, "partSize", (double)upload->parts[i].size)) {
			cJSON_Delete(root);
			return NULL;
		}
	}
	return root;
}

int fds_complete(struct http_task *task, const struct http_upload *upload, enum storage_write write,
		 struct http_reply *reply)
{
	char digest[HTTP_DIGEST_SIZE], note[128];
	// Its content type and metadata describe the object, not the document.
	struct http_request request = {
		.method = "PUT",
		.key = upload->key,
		.query = { { "uploadId", upload->id } },
		.headers = { { FDS_PARTS_HEADER, note } },
		.metadata = upload->metadata,
		.workload = upload->size,
	};

	if (!http_digest_of_parts(upload->parts, upload->count, digest))
		return http_fail_errno(task);
	snprintf(note, sizeof(note), "%" PRIu64 " %" PRIu64 " %s", upload->size,
		 upload->parts[0].size, digest);
	if (send_document(task, &request, make_manifest(upload), write, reply) != 0)
		return -1;
	return expect_field(task, reply, "objectName", NULL);
}

int fds_copy(struct http_task *task, const struct storage_entry *from,
	     const struct storage_metadata *metadata, const char *to, enum storage_write write,
	     struct http_reply *reply, char *etag)
{
	struct http_request request = {
		.method = "PUT",
		.key = to,
		.query = { { "cp", "" } },
		.headers = { JSON_TYPE },
		.workload = from->size,
	};
	cJSON *source = cJSON_CreateObject();

	(void)metadata;
	*etag = '\0';
	if (!cJSON_AddStringToObject(source, "srcBucketName", task->client->access->bucket) ||
	    !cJSON_AddStringToObject(source, "srcObjectName", from->path)) {
		cJSON_Delete(source);
		source = NULL;
	}
	if (send_document(task, &request, source, write, reply) != 0)
		return -1;
	return expect_field(task, reply, "objectName", NULL);
}

// Whether the file is gone from its old name and has arrived at the new.
static bool has_moved(struct http_task *task, const struct http_object *source, const char *to)
{
	struct fault fault = *task->retry.call.fault;
	struct http_object now;
	bool moved = http_look(task, task->path, &now, NULL) != 0 &&
		     task->retry.call.fault->code == FAULT_NOT_FOUND &&
		     http_look(task, to, &now, NULL) == 0 && now.size == source->size &&
		     strcmp(now.digest, source->digest) == 0;

	*task->retry.call.fault = fault;
	return moved;
}

int fds_rename(struct storage *storage, const struct storage_call *call, const char *from,
	       const char *to, enum storage_write write)
{
	struct http_task task = http_task(storage, call, from);
	struct http_request request = {
		.method = "PUT",
		.key = from,
		.query = { { "renameTo", to } },
	};
	struct http_reply reply = { 0 };
	struct http_object source;
	int result;

	// A server that ignored an empty name would see the upload of an empty file.
	if (!to[0])
		return http_fail(&task, FAULT_IS_A_DIRECTORY, "give it a new name");
	if (http_look(&task, from, &source, NULL) != 0 || http_check_vacant(&task, to, write) != 0)
		return -1;
	if (strcmp(from, to) == 0)
		return http_finish(&task, 0);
	result = http_send(&task, &request, &reply);
	if (result != 0 && reply.in_doubt && has_moved(&task, &source, to))
		result = 0;
	http_reply_clear(&reply);
	return http_finish(&task, result);
}
