// SPDX-License-Identifier: MIT
#include "backends/http/fetch.h"

#include "backends/file.h"
#include "backends/http/object.h"

struct inflow {
	struct http_task *task;
	struct http_fetch *fetch;
	struct file_writer file;
};

static int refuse(struct inflow *inflow)
{
	inflow->fetch->refused = true;
	return http_fail_garbled(inflow->task);
}

static void count_bytes(struct inflow *inflow, int64_t bytes)
{
	inflow->fetch->done += (uint64_t)bytes;
	inflow->task->retry.moved += bytes;
}

// "bytes FIRST-LAST/TOTAL"
static bool read_range(const char *value, uint64_t *first, uint64_t *last, uint64_t *total)
{
	char words[3][21];

	return value &&
	       sscanf(value, "bytes %20[0-9]-%20[0-9]/%20[0-9]", words[0], words[1], words[2]) ==
		       3 &&
	       text_to_number(words[0], 10, first) && text_to_number(words[1], 10, last) &&
	       text_to_number(words[2], 10, total) && *first <= *last && *last < *total;
}

static int begin_range(struct inflow *inflow, const struct http_reply *reply)
{
	struct http_fetch *fetch = inflow->fetch;
	struct http_part *piece = fetch->piece;
	struct http_object object = { 0 };
	uint64_t first, last;

	inflow->task->client->dialect->describe(reply, &object);
	if (!read_range(http_header(&reply->headers, "content-range"), &first, &last, &object.size))
		return refuse(inflow);
	if (http_check_version(inflow->task, fetch->entry, &object) != 0)
		return -1;
	if (fetch->number) {
		piece->offset = first;
		piece->size = last + 1 - first;
		fetch->number = 0;
	}
	if (first != piece->offset + fetch->done || last + 1 != piece->offset + piece->size)
		return refuse(inflow);
	inflow->file.offset = first;
	return 0;
}

static int begin_whole(struct inflow *inflow, const struct http_reply *reply)
{
	struct http_fetch *fetch = inflow->fetch;

	if (!fetch->alone)
		return refuse(inflow);
	inflow->task->client->dialect->describe(reply, &fetch->object);
	fetch->lengthless =
		!http_header_number(&reply->headers, "content-length", &fetch->object.size);
	if (fetch->lengthless)
		fetch->object.size = fetch->entry->size;
	if (http_check_version(inflow->task, fetch->entry, &fetch->object) != 0)
		return -1;
	count_bytes(inflow, -(int64_t)fetch->done);
	inflow->file.offset = 0;
	if (fetch->md5)
		checksum_restart(fetch->md5);
	return 0;
}

static int begin_body(void *inflow, const struct http_reply *reply)
{
	return reply->status == 206 ? begin_range(inflow, reply) : begin_whole(inflow, reply);
}

static int fail_size(struct http_task *task)
{
	return http_fail(task, FAULT_CHANGED,
			 "it is not the size that it was said to be; try again");
}

static int write_body(void *context, const char *bytes, size_t length)
{
	struct inflow *inflow = context;
	struct http_fetch *fetch = inflow->fetch;

	if (length > fetch->piece->size - fetch->done)
		return fail_size(inflow->task);
	if (fetch->md5)
		checksum_add(fetch->md5, bytes, length);
	count_bytes(inflow, (int64_t)length);
	return file_writer_add(&inflow->file, bytes, length, inflow->task->retry.call.fault);
}

static int fetch_rest(struct http_task *task, struct http_fetch *fetch, struct http_reply *reply)
{
	const struct http_part *piece = fetch->piece;
	const char *etag = fetch->entry->etag;
	bool matched = etag && task->client->dialect->conditional;
	bool ranged = !fetch->number && (!fetch->alone || fetch->done > 0);
	char number[24], range[HTTP_RANGE_SIZE], quoted[HTTP_ETAG_SIZE + 2];
	struct inflow inflow = { task, fetch, .file.fd = fetch->fd };
	struct http_sink sink = { begin_body, write_body, &inflow,
				  !fetch->number && piece->size <= CURL_MAX_WRITE_SIZE };
	struct http_request request = {
		.method = "GET",
		.key = fetch->entry->path,
		.query = { { "partNumber", fetch->number ? number : NULL },
			   { "versionId", task->version } },
		.headers = { { "range", ranged ? range : NULL },
			     { "if-match", matched ? quoted : NULL } },
		.sink = &sink,
	};
	int result;

	snprintf(number, sizeof(number), "%zu", fetch->number);
	http_range(range, piece->offset + fetch->done, piece->size - fetch->done);
	snprintf(quoted, sizeof(quoted), "\"%s\"", matched ? etag : "");
	result = http_attempt(task, &request, reply);
	if (fetch->headers && reply->status == 200) {
		storage_metadata_clear(fetch->headers);
		*fetch->headers = reply->headers;
		reply->headers = (struct storage_metadata){ 0 };
	}
	if (file_writer_flush(&inflow.file, task->retry.call.fault) == 0)
		return result;
	// Resuming would leave a hole.
	reply->transient = false;
	return -1;
}

int http_fetch(struct http_task *task, struct http_fetch *fetch)
{
	struct retry_count retries = { 0 };
	struct http_reply reply = { 0 };
	uint64_t furthest = 0;
	int result;

	while ((result = fetch_rest(task, fetch, &reply)) != 0) {
		// A link that drops now and then still gets there.
		if (fetch->done >= furthest + MIB) {
			furthest = fetch->done;
			retries = (struct retry_count){ 0 };
		}
		fetch->refused |= reply.status == 416;
		if (!http_back_off(task, &retries, &reply))
			break;
		// No range is left to ask for.
		if (fetch->done == fetch->piece->size && fetch->done > 0) {
			result = 0;
			break;
		}
	}
	http_reply_clear(&reply);
	return result == 0 && fetch->done != fetch->piece->size ? fail_size(task) : result;
}
