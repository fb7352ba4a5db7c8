// SPDX-License-Identifier: MIT
#include "backends/s3/sigv4.h"

#include "backends/http/request.h"
#include "common/text.h"

#include <errno.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>

#define ALGORITHM "AWS4-HMAC-SHA256"
#define SHA256_HEX_SIZE (2 * SHA256_DIGEST_LENGTH + 1)

static char *sha256_hex(char hex[SHA256_HEX_SIZE], const char *bytes, size_t length)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];

	SHA256((const unsigned char *)bytes, length, digest);
	return text_hex(hex, digest, sizeof(digest));
}

static int add_signed_headers(const struct storage_access *access, const struct http_body *body,
			      const char *date, struct storage_metadata *headers)
{
	char hex[SHA256_HEX_SIZE], md5[BASE64_SIZE(MD5_SIZE)];
	const char *payload = body->text || !body->size
				      ? sha256_hex(hex, body->text ? body->text : "", body->size)
				      : "UNSIGNED-PAYLOAD";

	if (body->md5) {
		EVP_EncodeBlock((unsigned char *)md5, body->md5, MD5_SIZE);
		if (http_header_add(headers, "content-md5", md5) != 0)
			return -1;
	}
	if (access->session_token &&
	    http_header_add(headers, "x-amz-security-token", access->session_token) != 0)
		return -1;
	if (http_header_add(headers, "x-amz-date", date) != 0)
		return -1;
	return http_header_add(headers, "x-amz-content-sha256", payload);
}

static void add_query(struct text *text, const struct http_request *request)
{
	const char *separator = "";

	for (size_t i = 0; i < HTTP_MOST_FIELDS; i++) {
		if (!request->query[i].value)
			continue;
		text_add(text, separator);
		separator = "&";
		text_add(text, request->query[i].name);
		text_add_char(text, '=');
		http_add_encoded(text, request->query[i].value, "");
	}
}

// A run of white space is signed as one space.
static void add_header(struct text *text, const struct storage_header *header)
{
	text_add(text, header->name);
	text_add_char(text, ':');
	for (const char *rest = header->value; *rest;) {
		size_t word = strcspn(rest, " \t");

		text_add_bytes(text, rest, word);
		rest += word + strspn(rest + word, " \t");
		if (*rest)
			text_add_char(text, ' ');
	}
	text_add_char(text, '\n');
}

static void add_names(struct text *text, const struct storage_metadata *headers)
{
	for (size_t i = 0; i < headers->count; i++) {
		text_add(text, i ? ";" : "");
		text_add(text, headers->headers[i].name);
	}
}

static void add_canonical_request(struct text *text, const struct http_client *client,
				  const struct http_request *request,
				  const struct storage_metadata *headers)
{
	text_add(text, request->method);
	text_add_char(text, '\n');
	http_add_path(text, client, request->key);
	text_add_char(text, '\n');
	add_query(text, request);
	text_add_char(text, '\n');
	for (size_t i = 0; i < headers->count; i++)
		add_header(text, &headers->headers[i]);
	text_add_char(text, '\n');
	add_names(text, headers);
	text_add_char(text, '\n');
	text_add(text, http_header(headers, "x-amz-content-sha256"));
}

// Each link of the chain is signed with the one before, starting from the secret.
static int sign_chain(char hex[SHA256_HEX_SIZE], const char *secret, const char *const links[],
		      size_t count)
{
	unsigned char key[SHA256_DIGEST_LENGTH], next[SHA256_DIGEST_LENGTH];
	char *first;
	int length = asprintf(&first, "AWS4%s", secret);
	bool done = true;

	if (length < 0)
		return -1;
	for (size_t i = 0; done && i < count; i++) {
		done = HMAC(EVP_sha256(), i ? (void *)key : first, i ? (int)sizeof(key) : length,
			    (const unsigned char *)links[i], strlen(links[i]), next, NULL);
		memcpy(key, next, sizeof(key));
	}
	if (done)
		text_hex(hex, key, sizeof(key));
	else
		errno = ENOMEM;
	explicit_bzero(first, (size_t)length);
	free(first);
	return done ? 0 : -1;
}

int sigv4_sign(const struct http_client *client, const struct http_request *request, time_t now,
	       struct storage_metadata *headers)
{
	const struct storage_access *access = client->access;
	const char *region = access->region ? access->region : S3_DEFAULT_REGION;
	char buffer[HTTP_LONGEST_SIGNED], date[20], day[12], scope[256], statement[512];
	char hex[SHA256_HEX_SIZE];
	const char *const links[] = { day, region, "s3", "aws4_request", statement };
	struct text text = TEXT_OVER(buffer);
	struct tm utc;

	gmtime_r(&now, &utc);
	strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", &utc);
	strftime(day, sizeof(day), "%Y%m%d", &utc);
	if (add_signed_headers(access, &request->body, date, headers) != 0)
		return -1;
	http_headers_sort(headers);
	add_canonical_request(&text, client, request, headers);
	if (text.overflowed) {
		errno = E2BIG;
		return -1;
	}
	snprintf(scope, sizeof(scope), "%s/%s/s3/aws4_request", day, region);
	snprintf(statement, sizeof(statement), ALGORITHM "\n%s\n%s\n%s", date, scope,
		 sha256_hex(hex, text.bytes, text.length));
	if (sign_chain(hex, access->secret, links, COUNT_OF(links)) != 0)
		return -1;

	text_cut(&text, 0);
	text_add(&text, ALGORITHM " Credential=");
	text_add(&text, access->user);
	text_add_char(&text, '/');
	text_add(&text, scope);
	text_add(&text, ", SignedHeaders=");
	add_names(&text, headers);
	text_add(&text, ", Signature=");
	text_add(&text, hex);
	return http_header_add(headers, "authorization", text.bytes);
}
