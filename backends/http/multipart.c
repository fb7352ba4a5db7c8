// SPDX-License-Identifier: MIT
#include "backends/http/multipart.h"

#include "backends/http/object.h"
#include "backends/http/parallel.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/text.h"

#include <stdlib.h>
#include <sys/param.h>

// Larger parts gain nothing, and cost more to send again.
#define AMPLE_PART (64 * MIB)
#define MOST_ATTEMPTS 3
#define ABORT_TIME (10 * NS_PER_SECOND)

struct job {
	struct http_upload upload;
	http_part_sender *send;
	void *context;
};

uint64_t http_part_size(uint64_t size)
{
	uint64_t part = MIN(MAX(size / 4 / HTTP_LANES, HTTP_LEAST_PART), AMPLE_PART);

	return roundup(MAX(part, howmany(size, HTTP_MOST_PARTS)), MIB);
}

static int send_part(struct http_task *task, size_t index, void *context)
{
	struct job *job = context;
	char number[24];
	struct http_request request = {
		.method = "PUT",
		.key = job->upload.key,
		.query = { { "partNumber", number }, { "uploadId", job->upload.id } },
	};

	snprintf(number, sizeof(number), "%zu", index + 1);
	return job->send(task, &request, &job->upload, index, job->context);
}

static int complete(struct http_task *task, const struct http_upload *upload,
		    enum storage_write write, int64_t since, bool *conflict)
{
	struct http_reply reply = { 0 };
	int result = task->client->dialect->complete(task, upload, write, &reply);

	// Asked again to complete an upload, a server no longer knows it, or finds the name taken.
	if (result != 0 && reply.in_doubt) {
		char digest[HTTP_DIGEST_SIZE] = "";

		if ((reply.upload_gone ||
		     http_digest_of_parts(upload->parts, upload->count, digest)) &&
		    http_has_landed(task, upload->key, upload->size, digest, since))
			result = 0;
	}
	*conflict = result != 0 && reply.status == 409;
	http_reply_clear(&reply);
	return result;
}

static void abort_upload(const struct http_task *task, const struct http_upload *upload)
{
	struct http_request request = {
		.method = "DELETE",
		.key = upload->key,
		.query = { { "uploadId", upload->id } },
	};
	struct http_reply reply = { 0 };
	struct http_task cleaner = *task;
	struct fault *fault = task->retry.call.fault, ignored;

	cleaner.retry.call.fault = &ignored;
	cleaner.retry.deadline = sys_uptime() + ABORT_TIME;
	if (http_send(&cleaner, &request, &reply) != 0 && !reply.upload_gone)
		fault_set(fault, fault->code,
			  "%s; its parts may remain on the server, as upload %s", fault->message,
			  shown(upload->id));
	http_reply_clear(&reply);
}

static int attempt(struct http_task *task, struct job *job, enum storage_write write,
		   bool *conflict)
{
	struct http_upload *upload = &job->upload;
	// S3 dates an object by the start of its upload.
	int64_t since = sys_uptime();
	int result = task->client->dialect->begin(task, upload);

	*conflict = false;
	// Without an id, a part would replace the object and an abort would delete it.
	if (result == 0 && (!upload->id || !upload->id[0]))
		result = http_fail_garbled(task);
	if (result == 0 && (http_parallel(task, upload->count, send_part, job) != 0 ||
			    complete(task, upload, write, since, conflict) != 0)) {
		abort_upload(task, upload);
		result = -1;
	}
	for (size_t i = 0; i < upload->count; i++) {
		free(upload->parts[i].etag);
		upload->parts[i].etag = NULL;
	}
	free(upload->id);
	upload->id = NULL;
	return result;
}

int http_multipart(struct http_task *task, const struct http_upload *wanted,
		   enum storage_write write, http_part_sender *send, void *context)
{
	struct job job = { *wanted, send, context };
	struct http_upload *upload = &job.upload;
	uint64_t size = wanted->size, part_size = http_part_size(size);
	unsigned attempts = 0;
	bool conflict;
	int result;

	upload->count = howmany(size, part_size);
	upload->parts = calloc(upload->count, sizeof(upload->parts[0]));
	if (!upload->parts)
		return http_fail_errno(task);
	for (size_t i = 0; i < upload->count; i++) {
		upload->parts[i].offset = i * part_size;
		upload->parts[i].size = MIN(part_size, size - i * part_size);
	}
	// After a conflict with another writer, S3 takes no second try at completing the same
	// upload.
	while ((result = attempt(task, &job, write, &conflict)) != 0 && conflict &&
	       ++attempts < MOST_ATTEMPTS)
		task->retry.moved -= (int64_t)size;
	free(upload->parts);
	return result;
}
