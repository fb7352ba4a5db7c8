// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/head.h"

#include "common/shown.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#define MOST_PARAMETERS 32

static const struct {
	unsigned status;
	enum fault_code fault;
	const char *code;
} errors[] = {
	[S3_ACCESS_DENIED] = { 403, FAULT_DENIED, "AccessDenied" },
	[S3_BAD_DIGEST] = { 400, FAULT_HASH_MISMATCH, "BadDigest" },
	[S3_BAD_KEY] = { 403, FAULT_DENIED, "InvalidAccessKeyId" },
	[S3_BAD_PAYLOAD_HASH] = { 400, FAULT_HASH_MISMATCH, "XAmzContentSHA256Mismatch" },
	[S3_BAD_SIGNATURE] = { 403, FAULT_DENIED, "SignatureDoesNotMatch" },
	[S3_HEADERS_TOO_LARGE] = { 400, FAULT_TOO_LARGE, "RequestHeaderSectionTooLarge" },
	[S3_INCOMPLETE_BODY] = { 400, FAULT_USAGE, "IncompleteBody" },
	[S3_INTERNAL_ERROR] = { 500, FAULT_IO_ERROR, "InternalError" },
	[S3_INVALID_REQUEST] = { 400, FAULT_USAGE, "InvalidRequest" },
	[S3_MALFORMED_XML] = { 400, FAULT_USAGE, "MalformedXML" },
	[S3_MISSING_LENGTH] = { 411, FAULT_USAGE, "MissingContentLength" },
	[S3_NO_SUCH_KEY] = { 404, FAULT_NOT_FOUND, "NoSuchKey" },
	[S3_PRECONDITION_FAILED] = { 412, FAULT_CHANGED, "PreconditionFailed" },
	[S3_SKEWED] = { 403, FAULT_DENIED, "RequestTimeTooSkewed" },
	[S3_TOO_LARGE] = { 400, FAULT_TOO_LARGE, "EntityTooLarge" },
	[S3_UNAVAILABLE] = { 503, FAULT_NETWORK, "ServiceUnavailable" },
};

static void set_error(struct refusal *refusal, enum s3_error error)
{
	refusal->status = errors[error].status;
	snprintf(refusal->code, sizeof(refusal->code), "%s", errors[error].code);
}

int refuse(struct refusal *refusal, enum s3_error error, const char *format, ...)
{
	char message[sizeof(refusal->fault->message)];
	va_list rest;

	va_start(rest, format);
	vsnprintf(message, sizeof(message), format, rest);
	va_end(rest);
	set_error(refusal, error);
	return fault_set(refusal->fault, errors[error].fault, "%s", message);
}

static enum s3_error error_of(enum fault_code code)
{
	switch (code) {
	case FAULT_USAGE:
		return S3_INVALID_REQUEST;
	case FAULT_TOO_LARGE:
		return S3_TOO_LARGE;
	case FAULT_CANCELLED:
	case FAULT_CHANGED:
	case FAULT_EXISTS:
	case FAULT_HASH_MISMATCH:
	case FAULT_NETWORK:
	case FAULT_NOT_FOUND: // it went away while it was being kept
	case FAULT_REMOTE_ERROR:
	case FAULT_TIMEOUT:
		return S3_UNAVAILABLE;
	case FAULT_IO_ERROR:
		return S3_INTERNAL_ERROR;
	default:
		return S3_ACCESS_DENIED;
	}
}

void refusal_complete(struct refusal *refusal)
{
	if (!refusal->status)
		set_error(refusal, error_of(refusal->fault->code));
}

static int count_bytes(struct head *head, size_t bytes, struct refusal *refusal)
{
	head->bytes += bytes;
	if (head->bytes <= HEAD_MOST_BYTES && head->headers.count < HEAD_MOST_HEADERS)
		return 0;
	return refuse(
		refusal, S3_HEADERS_TOO_LARGE,
		"a request's URL and headers take at most %s and %d lines; send less metadata",
		shown_size(HEAD_MOST_BYTES), HEAD_MOST_HEADERS);
}

static int refuse_encoding(struct refusal *refusal)
{
	return refuse(refusal, S3_INVALID_REQUEST,
		      "the URL is not /BUCKET/KEY?QUERY with valid percent-encoding");
}

static int parse_query(struct head *head, char *query, struct refusal *refusal)
{
	for (char *value; (value = strsep(&query, "&"));) {
		char *name = strsep(&value, "=");

		if (!*name && !value)
			continue;
		if (!http_decode(name) || (value && !http_decode(value)))
			return refuse_encoding(refusal);
		if (head_query(head, name) || head->query.count == MOST_PARAMETERS)
			return refuse(refusal, S3_INVALID_REQUEST,
				      "the query repeats a parameter, or has too many");
		if (storage_metadata_add(&head->query, name, value ? value : "") < 0)
			return fault_errno(refusal->fault, "cannot read the request");
	}
	http_headers_sort(&head->query);
	return 0;
}

// Splits after decoding, as S3 does: some clients encode every slash of a copy's source.
static int parse_name(struct object_name *name, const char *path, struct refusal *refusal)
{
	char *slash;

	name->bucket = strdup(path + (*path == '/'));
	if (!name->bucket)
		return fault_errno(refusal->fault, "cannot read the request");
	if (!text_unescape(name->bucket))
		return refuse_encoding(refusal);
	slash = strchrnul(name->bucket, '/');
	name->key = slash + (*slash == '/');
	*slash = '\0';
	if (!*name->bucket && *name->key)
		return refuse_encoding(refusal);
	if (strlen(name->key) > HEAD_LONGEST_KEY)
		return refuse(refusal, S3_INVALID_REQUEST, "a key takes at most %d bytes",
			      HEAD_LONGEST_KEY);
	return 0;
}

int head_parse_target(struct head *head, const char *target, struct refusal *refusal)
{
	char *query;

	if (count_bytes(head, strlen(target), refusal) < 0)
		return -1;
	query = head->path = strdup(target);
	if (!query)
		return fault_errno(refusal->fault, "cannot read the request");
	strsep(&query, "?");
	if (parse_name(&head->name, head->path, refusal) < 0)
		return -1;
	return parse_query(head, query, refusal);
}

int head_add_header(struct head *head, const char *name, const char *value, struct refusal *refusal)
{
	if (count_bytes(head, strlen(name) + strlen(value), refusal) < 0)
		return -1;
	if (http_header_add(&head->headers, name, value) == 0)
		return 0;
	if (errno == EINVAL)
		return refuse(refusal, S3_INVALID_REQUEST, "a header is malformed");
	return fault_errno(refusal->fault, "cannot read the request");
}

void head_clear(struct head *head)
{
	storage_metadata_clear(&head->query);
	storage_metadata_clear(&head->headers);
	free(head->name.bucket);
	free(head->path);
	*head = (struct head){ 0 };
}

const char *head_header(const struct head *head, const char *name)
{
	return http_header(&head->headers, name);
}

// Not http_header, since case matters in a query.
const char *head_query(const struct head *head, const char *name)
{
	for (size_t i = 0; i < head->query.count; i++)
		if (strcmp(head->query.headers[i].name, name) == 0)
			return head->query.headers[i].value;
	return NULL;
}

int head_parse_copy_source(const struct head *head, struct head *source, struct refusal *refusal)
{
	if (head_parse_target(source, head_header(head, "x-amz-copy-source"), refusal) < 0)
		return -1;
	if (!*source->name.key || source->query.count > 0)
		return refuse(refusal, S3_ACCESS_DENIED,
			      "the source of a copy must be BUCKET/KEY, with no version; download "
			      "an older version and upload it instead");
	return 0;
}

bool list_has_word(const char *list, char separator, const char *word)
{
	while (*list) {
		size_t length = (size_t)(strchrnul(list, separator) - list);
		bool wild = length > 0 && list[length - 1] == '*';

		if (strncmp(list, word, length - wild) == 0 && (wild || !word[length]))
			return true;
		list += length + (list[length] != '\0');
	}
	return false;
}
