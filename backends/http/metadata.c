// SPDX-License-Identifier: MIT
#include "backends/http/metadata.h"

#include <stdlib.h>

static const char *const standard[] = {
	"cache-control",
	"content-disposition",
	"content-encoding",
	"content-language",
	"content-type",
	"expires",
	NULL,
};

static bool is_among(const char *name, const char *const *names)
{
	while (names && *names && strcmp(name, *names) != 0)
		names++;
	return names && *names;
}

// What metadata calls a header, or NULL if it is none of the object's own.
static const char *name_of(const struct http_dialect *dialect, const char *header)
{
	size_t prefix = strlen(dialect->header_prefix);

	for (const struct http_field *attribute = dialect->attributes; attribute->name; attribute++)
		if (strcmp(header, attribute->value) == 0)
			return attribute->name;
	if (text_starts_with(header, dialect->header_prefix) &&
	    text_starts_with(header + prefix, "meta-"))
		return is_among(header, dialect->reserved) ? NULL : header + prefix;
	return is_among(header, standard) ? header : NULL;
}

int http_read_metadata(struct http_task *task, const char *key,
		       const struct storage_metadata *headers, struct storage_metadata *metadata)
{
	const struct http_dialect *dialect = task->client->dialect;
	int result = 0;

	for (size_t i = 0; i < headers->count && result == 0; i++) {
		const char *name = name_of(dialect, headers->headers[i].name);

		if (name && storage_metadata_add(metadata, name, headers->headers[i].value) != 0)
			result = http_fail_errno(task);
	}
	if (result == 0 && dialect->read_more)
		result = dialect->read_more(task, key, headers, metadata);
	if (result != 0)
		storage_metadata_clear(metadata);
	return result;
}

static int write_item(const struct http_dialect *dialect, const struct storage_header *item,
		      struct storage_metadata *headers)
{
	const char *name;
	char *header;
	int result = 0;

	if (is_among(item->name, standard))
		return http_header_add(headers, item->name, item->value);
	for (const struct http_field *attribute = dialect->attributes; attribute->name; attribute++)
		if (strcmp(item->name, attribute->name) == 0)
			return http_header_add(headers, attribute->value, item->value);
	if (asprintf(&header, "%s%s", dialect->header_prefix, item->name) < 0)
		return -1;
	name = name_of(dialect, header);
	if (name)
		result = http_header_add(headers, header, item->value);
	free(header);
	return result;
}

int http_write_metadata(const struct http_dialect *dialect, const struct storage_metadata *metadata,
			struct storage_metadata *headers)
{
	for (size_t i = 0; metadata && i < metadata->count; i++)
		if (write_item(dialect, &metadata->headers[i], headers) != 0)
			return -1;
	return 0;
}
