// SPDX-License-Identifier: MIT
#include "backends/http/message.h"

#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

const char http_bare[] = "";

bool http_is_change(const struct http_request *request)
{
	return strcmp(request->method, "GET") != 0 && strcmp(request->method, "HEAD") != 0;
}

bool http_is_success(long status)
{
	return status >= 200 && status < 300;
}

struct http_body http_text_body(const char *text)
{
	return (struct http_body){ .text = text, .size = strlen(text) };
}

void http_reply_clear(struct http_reply *reply)
{
	storage_metadata_clear(&reply->headers);
	free(reply->body);
	*reply = (struct http_reply){ 0 };
}

static struct storage_header *find(const struct storage_metadata *headers, const char *name)
{
	for (size_t i = 0; i < headers->count; i++)
		if (strcasecmp(headers->headers[i].name, name) == 0)
			return &headers->headers[i];
	return NULL;
}

bool http_header_number(const struct storage_metadata *headers, const char *name, uint64_t *number)
{
	const char *value = http_header(headers, name);

	return value && text_to_number(value, 10, number) && *number <= INT64_MAX;
}

int64_t http_header_date(const struct storage_metadata *headers, const char *name)
{
	const char *value = http_header(headers, name);
	time_t date = value ? curl_getdate(value, NULL) : 0;

	return date > 0 ? date : 0;
}

static void trim_end(char *string)
{
	size_t length = strlen(string);

	while (length > 0 && strchr(" \t", string[length - 1]))
		string[--length] = '\0';
}

int http_header_add(struct storage_metadata *headers, const char *name, const char *value)
{
	struct storage_header *header = find(headers, name);
	char *joined;

	if (!name[0] || name[strspn(name, ALPHANUMERIC "!#$%&'*+-.^_`|~")] ||
	    strpbrk(value, "\r\n")) {
		errno = EINVAL;
		return -1;
	}
	value += strspn(value, " \t");
	if (header) {
		if (asprintf(&joined, "%s,%s", header->value, value) < 0)
			return -1;
		free(header->value);
		header->value = joined;
	} else {
		if (storage_metadata_add(headers, name, value) != 0)
			return -1;
		header = &headers->headers[headers->count - 1];
		for (char *c = header->name; *c; c++)
			if (*c >= 'A' && *c <= 'Z')
				*c += 'a' - 'A';
	}
	trim_end(header->value);
	return 0;
}

static int by_name(const void *a, const void *b)
{
	const struct storage_header *left = a, *right = b;

	return strcmp(left->name, right->name);
}

void http_headers_sort(struct storage_metadata *headers)
{
	if (headers->count)
		qsort(headers->headers, headers->count, sizeof(headers->headers[0]), by_name);
}

char *http_range(char range[HTTP_RANGE_SIZE], uint64_t offset, uint64_t size)
{
	snprintf(range, HTTP_RANGE_SIZE, "bytes=%" PRIu64 "-%" PRIu64, offset, offset + size - 1);
	return range;
}

void http_add_encoded(struct text *text, const char *string, const char *kept)
{
	for (; *string; string++) {
		char escape[4];

		if (strchr(ALPHANUMERIC "-._~", *string) || strchr(kept, *string)) {
			text_add_char(text, *string);
		} else {
			snprintf(escape, sizeof(escape), "%%%02X", (unsigned char)*string);
			text_add(text, escape);
		}
	}
}

bool http_decode(char *string)
{
	for (char *plus = string; (plus = strchr(plus, '+'));)
		*plus = ' ';
	return text_unescape(string);
}
