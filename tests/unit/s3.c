// SPDX-License-Identifier: MIT
// Nothing here connects: requests are signed, and their URLs written, and that is all.
#include "backends/s3/s3.h"
#include "backends/http/multipart.h"
#include "backends/http/request.h"
#include "backends/s3/sigv4.h"
#include "backends/s3/xml.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define MD5_OF_HELLO "5d41402abc4b2a76b9719d911017c592"

// The examples are those of "Signature Calculations for the Authorization Header", in Amazon's S3
// API Reference. All are dated 24 May 2013.
#define EXAMPLE_TIME 1369353600
#define EXAMPLE_CREDENTIAL                                                                         \
	"AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "

static void assert_signed(const struct http_request *request, const char *expected)
{
	static const struct storage_access access = {
		.endpoint = "https://s3.amazonaws.com",
		.bucket = "examplebucket",
		.user = "AKIAIOSFODNN7EXAMPLE",
		.secret = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
	};
	struct http_client *client = (struct http_client *)s3_backend.open(&access);
	struct storage_metadata headers = { 0 };

	assert_int_equal(http_header_add(&headers, "Host", client->host), 0);
	for (const struct http_field *field = request->headers; field->name; field++)
		assert_int_equal(http_header_add(&headers, field->name, field->value), 0);
	assert_int_equal(sigv4_sign(client, request, EXAMPLE_TIME, &headers), 0);
	assert_string_equal(http_header(&headers, "authorization"), expected);
	storage_metadata_clear(&headers);
	s3_backend.close((struct storage *)client);
}

static void signs_get_object(void **state)
{
	struct http_request request = { "GET", "test.txt",
					.headers = { { "Range", "bytes=0-9" } } };

	(void)state;
	assert_signed(&request, EXAMPLE_CREDENTIAL
		      "SignedHeaders=host;range;x-amz-content-sha256;x-amz-date, "
		      "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
}

static void signs_put_object(void **state)
{
	struct http_request request = {
		.method = "PUT",
		.key = "test$file.text",
		.headers = { { "x-amz-storage-class", " REDUCED_REDUNDANCY " },
			     { "Date", "Fri, 24 May 2013 00:00:00 GMT" } },
		.body = http_text_body("Welcome to Amazon S3."),
	};

	(void)state;
	assert_signed(
		&request, EXAMPLE_CREDENTIAL
		"SignedHeaders=date;host;x-amz-content-sha256;x-amz-date;x-amz-storage-class, "
		"Signature=98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
}

static void signs_a_bare_parameter(void **state)
{
	struct http_request request = { "GET", .query = { { "lifecycle", http_bare } } };

	(void)state;
	assert_signed(&request, EXAMPLE_CREDENTIAL
		      "SignedHeaders=host;x-amz-content-sha256;x-amz-date, "
		      "Signature=fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
}

static void signs_a_listing(void **state)
{
	struct http_request request = {
		.method = "GET",
		.query = { { "marker", NULL }, { "max-keys", "2" }, { "prefix", "J" } },
	};

	(void)state;
	assert_signed(&request, EXAMPLE_CREDENTIAL
		      "SignedHeaders=host;x-amz-content-sha256;x-amz-date, "
		      "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

static void places_the_bucket(void **state)
{
	static const struct {
		const char *endpoint, *region, *bucket;
		bool path_style;
		const char *url;
	} cases[] = {
		{ NULL, NULL, "b", false, "https://b.s3.us-east-1.amazonaws.com/k" },
		{ NULL, "eu-west-2", "b", true, "https://s3.eu-west-2.amazonaws.com/b/k" },
		{ NULL, "cn-north-1", "b", false, "https://b.s3.cn-north-1.amazonaws.com.cn/k" },
		{ NULL, "eusc-de-east-1", "b", false,
		  "https://b.s3.eusc-de-east-1.amazonaws.eu/k" },
		{ NULL, NULL, "a.b", false, "https://s3.us-east-1.amazonaws.com/a.b/k" },
		{ NULL, NULL, "Old_Name", false, "https://s3.us-east-1.amazonaws.com/Old_Name/k" },
		{ "http://x.test:9000/", NULL, "a.b", false, "http://a.b.x.test:9000/k" },
		{ "https://x.test:443", NULL, "b", true, "https://x.test/b/k" },
		{ "http://127.0.0.1:9000", NULL, "b", false, "http://127.0.0.1:9000/b/k" },
		{ "http://[::1]:9000", NULL, "b", false, "http://[::1]:9000/b/k" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct storage_access access = { cases[i].endpoint, cases[i].region,
						 cases[i].bucket,
						 .path_style = cases[i].path_style };
		struct storage *storage = s3_backend.open(&access);
		char buffer[128];
		struct text url = TEXT_OVER(buffer);

		http_add_url(&url, (struct http_client *)storage,
			     &(struct http_request){ .key = "k" });
		assert_string_equal(buffer, cases[i].url);
		s3_backend.close(storage);
	}
}

static void every_byte_survives_encoding(void **state)
{
	char key[256] = "", buffer[1024], nul[] = "a%00", cut[] = "a%4", spaced[] = "a+b%2B%2541";
	struct text text = TEXT_OVER(buffer);

	(void)state;
	for (int i = 1; i < 256; i++)
		key[i - 1] = (char)i;
	http_add_encoded(&text, key, "/");
	assert_null(strpbrk(buffer, " +?#&=\r\n\x80"));
	assert_true(http_decode(buffer));
	assert_string_equal(buffer, key);
	assert_true(http_decode(spaced));
	assert_string_equal(spaced, "a b+%41");
	assert_false(http_decode(nul));
	assert_false(http_decode(cut));
}

static void a_header_cannot_start_another(void **state)
{
	struct storage_metadata headers = { 0 };

	(void)state;
	assert_int_equal(http_header_add(&headers, "a", "b\r\nx-amz-acl: public-read"), -1);
	assert_int_equal(http_header_add(&headers, "x-amz-acl: public-read\na", "b"), -1);
	assert_int_equal(errno, EINVAL);
	assert_int_equal(headers.count, 0);
}

static void parts_fit_the_limits(void **state)
{
	(void)state;
	for (uint64_t size = 1; size <= 5 * MIB * MIB; size += size / 3 + 1) {
		uint64_t part = http_part_size(size);

		assert_in_range(part, HTTP_LEAST_PART, HTTP_LARGEST_BODY);
		assert_true(part * HTTP_MOST_PARTS >= size);
	}
}

// The check values of the catalogue of CRCs, which are those of "123456789".
static void crcs_are_the_standard_ones_in_any_pieces(void **state)
{
	static const char *const sums[] = { [CHECKSUM_CRC32] = "cbf43926",
					    [CHECKSUM_CRC32C] = "e3069283",
					    [CHECKSUM_CRC64NVME] = "ae8b14860a799888" };
	static const char message[] = "123456789";

	(void)state;
	for (enum checksum_kind kind = CHECKSUM_CRC32; kind <= CHECKSUM_CRC64NVME; kind++) {
		struct checksum *checksum = checksum_new(kind);

		for (size_t cut = 0; cut < sizeof(message); cut++) {
			unsigned char bytes[8];
			char hex[2 * sizeof(bytes) + 1];

			checksum_restart(checksum);
			checksum_add(checksum, message, cut);
			checksum_add(checksum, message + cut, strlen(message) - cut);
			assert_string_equal(text_hex(hex, bytes, checksum_finish(checksum, bytes)),
					    sums[kind]);
		}
		checksum_free(checksum);
	}
}

static void trusts_an_etag_only_where_it_is_a_digest(void **state)
{
	static const struct {
		const char *etag, *header, *value, *digest;
	} cases[] = {
		{ "\"5D41402ABC4B2A76B9719D911017C592\"", "server", "", MD5_OF_HELLO },
		{ MD5_OF_HELLO "-12", "x-amz-server-side-encryption", "AES256",
		  MD5_OF_HELLO "-12" },
		{ MD5_OF_HELLO, "x-amz-server-side-encryption", "aws:kms", "" },
		{ MD5_OF_HELLO, "x-amz-server-side-encryption-customer-algorithm", "AES256", "" },
		{ MD5_OF_HELLO, "x-goog-encryption-kms-key-name", "projects/p", "" },
		{ MD5_OF_HELLO, "x-oss-object-type", "Appendable", "" },
		{ MD5_OF_HELLO "0", "server", "", "" },
		{ MD5_OF_HELLO "-x", "server", "", "" },
		{ "\"opaque\"", "server", "", "" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct http_reply reply = { 0 };
		struct http_object object;

		assert_int_equal(http_header_add(&reply.headers, "etag", cases[i].etag), 0);
		assert_int_equal(http_header_add(&reply.headers, cases[i].header, cases[i].value),
				 0);
		s3_describe(&reply, &object);
		assert_string_equal(object.digest, cases[i].digest);
		http_reply_clear(&reply);
	}
}

static void reads_only_whole_documents(void **state)
{
	static const struct {
		const char *body, *found;
	} cases[] = {
		{ " \n<?xml version='1.0'?> <R><X><A>no</A></X><A> a&amp;b </A></R>", " a&b " },
		{ "<s3:R xmlns:s3='x'><s3:A>a</s3:A></s3:R>", "a" },
		{ "<R><A>a</A>", NULL },
		{ "<html><A>a</A></html>", NULL },
		{ "<!DOCTYPE R [<!ENTITY e 'a'>]><R><A>&e;</A></R>", NULL },
		{ "<R><A>a&#0;b</A></R>", NULL },
		{ "", NULL },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct http_reply reply = { .body = (char *)cases[i].body,
					    .length = strlen(cases[i].body) };
		char *found = xml_find(&reply, "R", "A");

		if (cases[i].found)
			assert_string_equal(found, cases[i].found);
		else
			assert_null(found);
		free(found);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(signs_get_object),
		cmocka_unit_test(signs_put_object),
		cmocka_unit_test(signs_a_bare_parameter),
		cmocka_unit_test(signs_a_listing),
		cmocka_unit_test(places_the_bucket),
		cmocka_unit_test(every_byte_survives_encoding),
		cmocka_unit_test(a_header_cannot_start_another),
		cmocka_unit_test(parts_fit_the_limits),
		cmocka_unit_test(crcs_are_the_standard_ones_in_any_pieces),
		cmocka_unit_test(trusts_an_etag_only_where_it_is_a_digest),
		cmocka_unit_test(reads_only_whole_documents),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
