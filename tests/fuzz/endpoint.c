// SPDX-License-Identifier: MIT
// Three targets for the S3 endpoint. Input:
//
//   s3_request   a method, a target, and "name:value" headers, a line each; an empty line; a body
//   s3_delete    the body of a DeleteObjects request
//   s3_listing   a store's listing, of which all under "hidden/" must go
#include "tests/fuzz/fuzz.h"

#include "backends/s3/xml.h"
#include "policy/gate/endpoint/documents.h"
#include "policy/gate/endpoint/payload.h"
#include "policy/gate/endpoint/routes.h"

#include <stdlib.h>
#include <sys/param.h>

// The seeds are signed with these keys, at this time.
static const struct endpoint_address address = { .key = "BELAYKEY", .secret = "secret" };
#define NOW 1369353600

struct source {
	const char *bytes;
	size_t left;
};

static size_t read_source(void *context, char *bytes, size_t size)
{
	struct source *source = context;

	size = MIN(size, source->left);
	memcpy(bytes, source->bytes, size);
	source->bytes += size;
	source->left -= size;
	return size;
}

static void check_refusal(struct refusal *refusal)
{
	REQUIRE(refusal->status >= 400 && refusal->fault->code);
	REQUIRE(is_fit_message(refusal->fault->message));
}

// Returns the decoded size, or -1.
static ssize_t decode(const struct head *head, struct auth auth, struct source source, size_t piece,
		      char *decoded)
{
	struct fault fault = { 0 };
	struct refusal refusal = { .fault = &fault };
	struct payload payload = { read_source, &source, &auth, .refusal = &refusal };
	int result = payload_open(&payload, head);

	do {
		if (result == 0)
			result = payload_read(&payload, decoded + payload.done,
					      MIN(piece, payload.size - payload.done));
	} while (result == 0 && payload.done < payload.size);
	payload_close(&payload);
	if (result < 0)
		check_refusal(&refusal);
	return result < 0 ? -1 : (ssize_t)payload.size;
}

// The outcome must not depend on the pieces in which the body is read.
static void check_body(const struct head *head, const struct auth *auth, struct source source)
{
	char *whole = malloc(source.left + 1), *pieces = malloc(source.left + 1);
	ssize_t size;

	REQUIRE(whole && pieces);
	size = decode(head, *auth, source, SIZE_MAX, whole);
	REQUIRE(decode(head, *auth, source, 3, pieces) == size);
	REQUIRE(size < 0 || memcmp(whole, pieces, (size_t)size) == 0);
	free(whole);
	free(pieces);
}

static void check_route(const struct head *head, struct refusal *refusal)
{
	struct head source = { 0 };
	enum s3_operation operation;

	if (route_find(head, &operation, refusal) < 0) {
		check_refusal(refusal);
		return;
	}
	REQUIRE(head->query.count - (head_query(head, "x-id") != NULL) <= HTTP_MOST_FIELDS);
	REQUIRE(!head_query(head, "acl") && !head_header(head, "x-amz-grant-read"));
	REQUIRE(!head_query(head, "versionId") || list_has_word("GET HEAD", ' ', head->method));
	if (head_header(head, "x-amz-copy-source") &&
	    head_parse_copy_source(head, &source, refusal) == 0)
		REQUIRE(*source.name.bucket && *source.name.key);
	head_clear(&source);
}

static int parse_head(struct head *head, char **rest, struct refusal *refusal)
{
	char *line;

	head->method = strsep(rest, "\n");
	if (head_parse_target(head, *rest ? strsep(rest, "\n") : "", refusal) < 0)
		return -1;
	while ((line = strsep(rest, "\n")) && *line) {
		const char *name = strsep(&line, ":");

		if (head_add_header(head, name, line ? line : "", refusal) < 0)
			return -1;
	}
	return 0;
}

void fuzz_s3_request(const char *input, size_t size)
{
	char *copy = fuzz_copy(input, size), *rest = copy;
	struct fault fault = { 0 };
	struct refusal refusal = { .fault = &fault };
	struct head head = { 0 };
	struct auth auth = { 0 };

	if (parse_head(&head, &rest, &refusal) < 0) {
		check_refusal(&refusal);
	} else {
		REQUIRE(!strchr(head.name.bucket, '/') &&
			strlen(head.name.key) <= HEAD_LONGEST_KEY);
		// A mutated head is never signed, so its route and body are tried regardless.
		if (auth_check(&auth, &head, &address, NOW, &refusal) < 0)
			check_refusal(&refusal);
		check_route(&head, &refusal);
		if (rest && head_header(&head, "x-amz-content-sha256"))
			check_body(&head, &auth,
				   (struct source){ rest, size - (size_t)(rest - copy) });
	}
	head_clear(&head);
	free(copy);
}

void fuzz_s3_delete(const char *input, size_t size)
{
	struct fault fault = { 0 };
	struct refusal refusal = { .fault = &fault };
	struct delete_list list = { 0 };

	if (delete_list_parse(&list, input, size, &refusal) < 0)
		check_refusal(&refusal);
	REQUIRE(list.count <= STORAGE_MOST_ENTRIES);
	for (size_t i = 0; i < list.count; i++)
		REQUIRE(*list.items[i].key &&
			is_utf8(list.items[i].key, strlen(list.items[i].key)));
	delete_list_clear(&list);
}

static bool is_visible(const char *key, void *context)
{
	(void)context;
	return !text_starts_with(key, "hidden/");
}

static int check_element(const char *path, char *text, void *context)
{
	if (strcmp(path, "Contents/Key") == 0 || strcmp(path, "CommonPrefixes/Prefix") == 0)
		REQUIRE(is_visible(text, context));
	return 0;
}

void fuzz_s3_listing(const char *input, size_t size)
{
	const struct listing_filter filter = { "ListBucketResult", "", size % 3, is_visible, NULL };
	struct http_reply filtered = { .body = listing_filter(&filter, input, size) };

	if (!filtered.body)
		return;
	filtered.length = strlen(filtered.body);
	REQUIRE(xml_read(&filtered, filter.root, check_element, NULL) == 0);
	free(filtered.body);
}
