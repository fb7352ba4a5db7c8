// SPDX-License-Identifier: MIT
// A batch delete has status 200 even when keys fail. Only those that the reply confirms count.
#include "backends/s3/s3.h"

#include "backends/http/request.h"
#include "backends/s3/xml.h"

#include <stdlib.h>

struct result_reader {
	const char *const *keys;
	size_t count;
	enum http_removal *outcomes;
	// Of the error being read:
	size_t index; // `count` for a key that is not ours
	char code[64];
	char message[400];
	size_t first_refused;
	struct http_verdict refusal;
};

static char *write_request(const char *const keys[], const char *const etags[], size_t count)
{
	char *text = NULL;
	size_t length;
	FILE *stream = open_memstream(&text, &length);

	if (!stream)
		return NULL;
	fputs("<Delete " S3_NAMESPACE ">", stream);
	for (size_t i = 0; i < count; i++) {
		fputs("<Object>", stream);
		xml_write(stream, "Key", keys[i]);
		if (etags && etags[i])
			xml_write(stream, "ETag", etags[i]);
		fputs("</Object>", stream);
	}
	fputs("</Delete>", stream);
	return xml_finish(stream, &text);
}

static size_t find_key(const struct result_reader *reader, const char *key)
{
	size_t index = 0;

	while (index < reader->count && strcmp(reader->keys[index], key) != 0)
		index++;
	return index;
}

static void end_error(struct result_reader *reader)
{
	struct http_reply marks = { 0 };
	struct http_verdict verdict = { 0 };
	size_t index = reader->index;

	s3_explain(reader->code, reader->message, &marks, &verdict);
	reader->index = reader->count;
	reader->code[0] = reader->message[0] = '\0';
	if (index == reader->count || marks.transient)
		return;
	reader->outcomes[index] = verdict.code == FAULT_NOT_FOUND ? HTTP_REMOVED : HTTP_REFUSED;
	if (reader->outcomes[index] == HTTP_REFUSED && index < reader->first_refused) {
		reader->first_refused = index;
		reader->refusal = verdict;
	}
}

static int read_element(const char *path, char *text, void *context)
{
	struct result_reader *reader = context;

	if (strcmp(path, "Deleted/Key") == 0) {
		size_t index = find_key(reader, text);

		if (index < reader->count && reader->outcomes[index] == HTTP_UNSETTLED)
			reader->outcomes[index] = HTTP_REMOVED;
	} else if (strcmp(path, "Error/Key") == 0) {
		reader->index = find_key(reader, text);
	} else if (strcmp(path, "Error/Code") == 0) {
		snprintf(reader->code, sizeof(reader->code), "%s", text);
	} else if (strcmp(path, "Error/Message") == 0) {
		snprintf(reader->message, sizeof(reader->message), "%s", text);
	} else if (strcmp(path, "Error") == 0) {
		end_error(reader);
	}
	return 0;
}

int s3_remove(struct http_task *task, const char *const keys[], const char *const etags[],
	      size_t count, enum http_removal outcomes[])
{
	struct result_reader reader = {
		.keys = keys,
		.count = count,
		.index = count,
		.first_refused = count,
	};
	struct http_request request = {
		.method = "POST",
		.query = { { "delete", http_bare } },
		.headers = { { "content-type", "application/xml" } },
		.long_reply = true,
	};
	struct http_reply reply = { 0 };
	unsigned char md5[MD5_SIZE];
	// A server that does not know <ETag> may refuse the whole document.
	char *text = write_request(keys, task->client->honours_conditions ? etags : NULL, count);
	int result;

	if (!text)
		return http_fail_errno(task);
	reader.outcomes = outcomes;
	request.body = http_text_body(text);
	if (EVP_Digest(text, request.body.size, md5, NULL, EVP_md5(), NULL))
		request.body.md5 = md5;
	result = http_send(task, &request, &reply);
	if (result == 0)
		task->in_doubt = xml_read(&reply, "DeleteResult", read_element, &reader) != 0;
	else if (reply.unsupported || reply.status == 400 || reply.status == 405)
		result = 0; // not every store has batches
	if (reader.first_refused < count)
		http_fail_verdict(task, reply.status, &reader.refusal);
	http_reply_clear(&reply);
	free(text);
	return result;
}
