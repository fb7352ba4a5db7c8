// SPDX-License-Identifier: MIT
// Input: the bodies of an S3 or FDS server's replies to a listing, with form feeds between them.
// No connection is made: the linker puts __wrap_http_send in.
#include "tests/fuzz/fuzz.h"

#include "backends/http/dialect.h"
#include "backends/http/request.h"

#include <stdlib.h>

#define DIRECTORY "a/"

static const char *rest, *end;

__typeof__(http_send) __wrap_http_send;

int __wrap_http_send(struct http_task *task, const struct http_request *request,
		     struct http_reply *reply)
{
	const char *feed = memchr(rest, '\f', (size_t)(end - rest));
	size_t length = (size_t)((feed ? feed : end) - rest);
	struct http_verdict verdict = { 0 };

	http_reply_clear(reply);
	*reply = (struct http_reply){ 200, .body = fuzz_copy(rest, length), .length = length };
	rest += length + (feed != NULL);
	if (task->client->dialect->judge(task->client, request, reply, &verdict))
		return http_fail(task, FAULT_REMOTE_ERROR, "refused");
	return 0;
}

static void check_page(const struct storage_page *page)
{
	REQUIRE(page->truncated == (page->token && *page->token));
	for (size_t i = 0; i < page->count; i++) {
		const struct storage_entry *entry = &page->entries[i];

		REQUIRE(text_starts_with(entry->path, DIRECTORY) &&
			strcmp(entry->path, DIRECTORY) != 0);
		REQUIRE(i == 0 || strcmp(entry[-1].path, entry->path) < 0);
		REQUIRE(entry->size <= INT64_MAX);
		// It comes back in a header.
		REQUIRE(!entry->etag || !strpbrk(entry->etag, "\"\r\n"));
	}
}

static void list_with(const struct storage_backend *backend)
{
	const struct storage_access access = { .endpoint = "http://unused.invalid",
					       .bucket = "bucket",
					       .path_style = true };
	struct fault fault = { 0 };
	const struct storage_call call = { .access = &access, .fault = &fault };
	const struct storage_listing listing = { .directory = DIRECTORY, .most = 5 };
	struct storage *storage = backend->open(&access);
	struct storage_page page;

	REQUIRE(storage);
	if (backend->list(storage, &call, &listing, &page) == 0)
		check_page(&page);
	else
		REQUIRE(is_fit_message(fault.message));
	storage_page_clear(&page);
	backend->close(storage);
}

void fuzz_objects(const char *input, size_t size)
{
	rest = input;
	end = input + size;
	list_with(*input == '{' ? &fds_backend : &s3_backend);
}
