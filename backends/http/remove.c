// SPDX-License-Identifier: MIT
#include "backends/http/object.h"
#include "backends/http/operations.h"
#include "common/shown.h"

// Whether a key is sure to mean the same inside XML or JSON. Parsers trim and normalise, and the
// key that they are left with may be another file's.
static bool is_plain_text(const char *key)
{
	size_t left = strlen(key);

	if (!left || strchr(" /", key[0]) || key[left - 1] == ' ' || strstr(key, "//"))
		return false;
	while (left > 0) {
		uint32_t code;
		size_t length = text_character(key, left, &code);

		if (!length || code < ' ' || (code >= 0x7f && code <= 0x9f) || code == 0x2028 ||
		    code == 0xfffe || code == 0xffff)
			return false;
		key += length;
		left -= length;
	}
	return true;
}

static const char *etag_of(const struct http_task *task, size_t index)
{
	return task->retry.call.etags ? task->retry.call.etags[index] : NULL;
}

static int remove_batch(struct http_task *task, const char *const paths[], size_t count,
			enum http_removal outcomes[])
{
	enum http_removal answers[STORAGE_MOST_ENTRIES] = { 0 };
	const char *keys[STORAGE_MOST_ENTRIES], *etags[STORAGE_MOST_ENTRIES];
	size_t places[STORAGE_MOST_ENTRIES], batched = 0;

	for (size_t i = 0; i < count; i++) {
		if (is_plain_text(paths[i])) {
			places[batched] = i;
			etags[batched] = etag_of(task, i);
			keys[batched++] = paths[i];
		}
	}
	if (batched < 2)
		return 0;
	if (task->client->dialect->remove(task, keys, etags, batched, answers) != 0)
		return -1;
	for (size_t i = 0; i < batched; i++)
		outcomes[places[i]] = answers[i];
	return 0;
}

// Leaves it unsettled after a fault that the other keys would meet as well.
static enum http_removal remove_one(struct http_task *task, const char *key, const char *etag)
{
	struct http_request request = { .method = "DELETE", .key = key };
	struct http_reply reply = { 0 };
	enum http_removal outcome = HTTP_UNSETTLED;
	const struct fault *fault = task->retry.call.fault;

	if (http_send_matching(task, &request, etag, &reply) == 0 || fault->code == FAULT_NOT_FOUND)
		outcome = HTTP_REMOVED;
	else if (reply.status >= 400 && !reply.transient &&
		 (fault->code == FAULT_PERMISSION || fault->code == FAULT_CHANGED ||
		  fault->code == FAULT_REMOTE_ERROR))
		outcome = HTTP_REFUSED;
	http_reply_clear(&reply);
	return outcome;
}

static int fail_naming(struct http_task *task, const char *key, const struct fault *cause)
{
	return http_finish(task, http_fail(task, cause->code, "cannot delete %.400s: %s",
					   shown(key), cause->message));
}

int http_remove(struct storage *storage, const struct storage_call *call, const char *const paths[],
		size_t count, bool removed[])
{
	struct http_task task = http_task(storage, call, "");
	enum http_removal outcomes[STORAGE_MOST_ENTRIES] = { 0 };
	struct fault refusal, cause;
	const char *first = NULL;

	memset(removed, 0, count * sizeof(removed[0]));
	if (count > STORAGE_MOST_ENTRIES)
		return http_fail(&task, FAULT_USAGE, "too many files to delete at once");
	if (remove_batch(&task, paths, count, outcomes) != 0)
		return fail_naming(&task, paths[0], call->fault);
	refusal = *call->fault;
	for (size_t i = 0; i < count; i++)
		removed[i] = outcomes[i] == HTTP_REMOVED;
	for (size_t i = 0; i < count; i++) {
		bool batched = outcomes[i] != HTTP_UNSETTLED;
		enum http_removal outcome =
			batched ? outcomes[i] : remove_one(&task, paths[i], etag_of(&task, i));

		removed[i] = outcome == HTTP_REMOVED;
		if (!removed[i] && !first) {
			first = paths[i];
			cause = batched ? refusal : *call->fault;
		}
		if (outcome == HTTP_UNSETTLED)
			break;
	}
	if (!first)
		return http_finish(&task, 0);
	return fail_naming(&task, first,
			   call->fault->code == FAULT_CANCELLED ? call->fault : &cause);
}
