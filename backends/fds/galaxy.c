// SPDX-License-Identifier: MIT
#include "backends/fds/fds.h"

#include "common/text.h"

#include <errno.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>

static bool is_signed(const char *parameter)
{
	static const char *const names[] = {
		"acl",      "metadata", "partNumber", "quota", "storageAccessToken",
		"uploadId", "uploads",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(parameter, names[i]) == 0)
			return true;
	return false;
}

// How the server signs a header without a value is not known, so none is sent.
static void drop_empty(struct storage_metadata *headers)
{
	for (size_t i = headers->count; i-- > 0;) {
		if (headers->headers[i].value[0])
			continue;
		free(headers->headers[i].name);
		free(headers->headers[i].value);
		headers->headers[i] = headers->headers[--headers->count];
	}
}

static int add_signed_headers(const struct http_request *request, time_t now,
			      struct storage_metadata *headers)
{
	char date[40], hex[MD5_HEX_SIZE];
	struct tm utc;

	// In English, since the gate never leaves the C locale.
	strftime(date, sizeof(date), "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &utc));
	if (request->body.md5 && http_header_add(headers, "content-md5",
						 text_hex(hex, request->body.md5, MD5_SIZE)) != 0)
		return -1;
	if (strcmp(request->method, "PUT") == 0 && !http_header(headers, "content-type") &&
	    http_header_add(headers, "content-type", "application/octet-stream") != 0)
		return -1;
	return http_header_add(headers, "date", date);
}

static void add_line(struct text *text, const char *string)
{
	text_add(text, string ? string : "");
	text_add_char(text, '\n');
}

// Nothing in it is percent-encoded.
static void add_resource(struct text *text, const char *bucket, const struct http_request *request)
{
	char separator = '?';

	text_add_char(text, '/');
	text_add(text, bucket);
	if (request->key) {
		text_add_char(text, '/');
		text_add(text, request->key);
	}
	for (size_t i = 0; i < HTTP_MOST_FIELDS; i++) {
		const struct http_field *field = &request->query[i];

		if (!field->value || !is_signed(field->name))
			continue;
		text_add_char(text, separator);
		separator = '&';
		text_add(text, field->name);
		text_add(text, field->value[0] ? "=" : "");
		text_add(text, field->value);
	}
}

int galaxy_sign(const struct http_client *client, const struct http_request *request, time_t now,
		struct storage_metadata *headers)
{
	const struct storage_access *access = client->access;
	char buffer[HTTP_LONGEST_SIGNED], signature[BASE64_SIZE(SHA_DIGEST_LENGTH)];
	unsigned char mac[SHA_DIGEST_LENGTH];
	struct text text = TEXT_OVER(buffer);

	drop_empty(headers);
	if (add_signed_headers(request, now, headers) != 0)
		return -1;
	http_headers_sort(headers);
	add_line(&text, request->method);
	add_line(&text, http_header(headers, "content-md5"));
	add_line(&text, http_header(headers, "content-type"));
	add_line(&text, http_header(headers, "date"));
	for (size_t i = 0; i < headers->count; i++) {
		if (text_starts_with(headers->headers[i].name, FDS_HEADER_PREFIX)) {
			text_add(&text, headers->headers[i].name);
			text_add_char(&text, ':');
			add_line(&text, headers->headers[i].value);
		}
	}
	add_resource(&text, access->bucket, request);
	if (text.overflowed || !HMAC(EVP_sha1(), access->secret, (int)strlen(access->secret),
				     (unsigned char *)text.bytes, text.length, mac, NULL)) {
		errno = text.overflowed ? E2BIG : ENOMEM;
		return -1;
	}
	EVP_EncodeBlock((unsigned char *)signature, mac, sizeof(mac));

	text_cut(&text, 0);
	text_add(&text, "Galaxy-V2 ");
	text_add(&text, access->user);
	text_add_char(&text, ':');
	text_add(&text, signature);
	return http_header_add(headers, "authorization", text.bytes);
}
