// SPDX-License-Identifier: MIT
// Nothing here connects. The signatures are those that Xiaomi's own clients give these requests.
#include "backends/fds/fds.h"
#include "backends/http/request.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ORIGIN "https://fds.test"
#define VECTOR_TIME 1772525730
#define UPLOAD_ID "0f8e2c1a-5b7d-4e39-9a60-1c2d3e4f5a6b"

static const unsigned char md5_of_hello[] =
	"\x5d\x41\x40\x2a\xbc\x4b\x2a\x76\xb9\x71\x9d\x91\x10\x17\xc5\x92";

static const struct vector {
	struct http_request request;
	const char *target;
	const char *signature;
} vectors[] = {
	{ { "GET", .query = { { "delimiter", "/" }, { "maxKeys", "200" }, { "prefix", "logs/" } } },
	  "/demo-bucket?delimiter=%2F&maxKeys=200&prefix=logs%2F",
	  "pO7L29WBz8Gi2pPT/u+MxmvqW70=" },
	{ { "GET", "日志/报告 a+b%.txt", .headers = { { "Range", "bytes=0-99" } } },
	  "/demo-bucket/%E6%97%A5%E5%BF%97/%E6%8A%A5%E5%91%8A%20a%2Bb%25.txt",
	  "nCRuoCOAsywrcHqpu7ZUO1mIicU=" },
	{ { "PUT", "notes/hello.txt",
	    .headers = { { "Content-Type", "text/plain; charset=utf-8" },
			 { "X-Xiaomi-Meta-Owner", "Lab Bot" },
			 { "x-xiaomi-meta-build", "42" },
			 { "Cache-Control", "no-cache" } },
	    .body = { .md5 = md5_of_hello } },
	  "/demo-bucket/notes/hello.txt",
	  "3eJQWBsL/vM3LkYOBDRNnXnEvUc=" },
	{ { "PUT", "big.bin", .query = { { "partNumber", "2" }, { "uploadId", UPLOAD_ID } } },
	  ("/demo-bucket/big.bin?partNumber=2&uploadId=" UPLOAD_ID),
	  "LoZQePCFiLx7VOAMhCCvGKFmzXU=" },
	{ { "GET", "notes/hello.txt", .query = { { "metadata", http_bare } } },
	  "/demo-bucket/notes/hello.txt?metadata",
	  "wArDefeAux27OUgrAXpwtdNw8sc=" },
	{ { "PUT", "big.bin", .query = { { "uploads", http_bare } },
	    .headers = { { "Content-Type", "application/json" } } },
	  "/demo-bucket/big.bin?uploads",
	  "Zgn0gevY1CutCaagve2POSQcPvM=" },
	{ { "PUT", "a.txt", .query = { { "renameTo", "dir/b.txt" } } },
	  "/demo-bucket/a.txt?renameTo=dir%2Fb.txt",
	  "ZCwzYrZOrlijIKwjnTA3xELeVDg=" },
	{ { "GET", .key = "what?#;.txt" },
	  "/demo-bucket/what%3F%23%3B.txt",
	  "awfrZx5xtJRvNM1ciDMvwgo5fDA=" },
};

static void check_vector(const struct http_client *client, const struct vector *vector)
{
	struct storage_metadata headers = { 0 };
	char buffer[256], expected[256];
	struct text url = TEXT_OVER(buffer);

	http_add_url(&url, client, &vector->request);
	snprintf(expected, sizeof(expected), ORIGIN "%s", vector->target);
	assert_string_equal(buffer, expected);

	for (const struct http_field *field = vector->request.headers; field->name; field++)
		assert_int_equal(http_header_add(&headers, field->name, field->value), 0);
	assert_int_equal(galaxy_sign(client, &vector->request, VECTOR_TIME, &headers), 0);
	assert_string_equal(http_header(&headers, "date"), "Tue, 03 Mar 2026 08:15:30 GMT");
	snprintf(expected, sizeof(expected), "Galaxy-V2 AKEXAMPLEFDS0001:%s", vector->signature);
	assert_string_equal(http_header(&headers, "authorization"), expected);
	storage_metadata_clear(&headers);
}

static void signs_the_vectors(void **state)
{
	static const struct storage_access access = {
		.endpoint = ORIGIN,
		.bucket = "demo-bucket",
		.user = "AKEXAMPLEFDS0001",
		.secret = "example/Secret+Key=0123456789",
	};
	struct storage *storage = fds_backend.open(&access);

	(void)state;
	for (size_t i = 0; i < COUNT_OF(vectors); i++)
		check_vector((struct http_client *)storage, &vectors[i]);
	fds_backend.close(storage);
}

static cJSON *parse(const char *body)
{
	return fds_parse(&(struct http_reply){ .body = (char *)body, .length = strlen(body) });
}

static void refuses_what_would_be_misread(void **state)
{
	cJSON *root = parse("{\"name\": \"a\\\\u0000b\"}\n");

	(void)state;
	assert_string_equal(fds_string(root, "name"), "a\\u0000b");
	assert_null(fds_string(root, "Name"));
	cJSON_Delete(root);
	assert_null(parse("{\"name\": \"a\\u0000b\"}"));
	assert_null(parse("{} {}"));
	assert_null(parse("\"\\"));
}

static void reads_sizes_exactly(void **state)
{
	cJSON *root = parse("{\"large\": 5000000001, \"null\": null, \"huge\": 9007199254740993,"
			    " \"negative\": -1, \"fraction\": 1.5, \"text\": \"1\"}");
	uint64_t number;

	(void)state;
	assert_true(fds_number(root, "large", &number));
	assert_int_equal(number, 5000000001);
	assert_true(fds_number(root, "null", &number));
	assert_int_equal(number, 0);
	assert_false(fds_number(root, "huge", &number));
	assert_false(fds_number(root, "negative", &number));
	assert_false(fds_number(root, "fraction", &number));
	assert_false(fds_number(root, "text", &number));
	cJSON_Delete(root);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(signs_the_vectors),
		cmocka_unit_test(refuses_what_would_be_misread),
		cmocka_unit_test(reads_sizes_exactly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
