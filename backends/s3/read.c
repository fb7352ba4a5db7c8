// SPDX-License-Identifier: MIT
#include "backends/s3/s3.h"

#include "backends/http/multipart.h"
#include "backends/http/request.h"
#include "backends/s3/xml.h"

#include <stdlib.h>

struct listing_reader {
	struct storage_page *page;
	bool encoded;
	// Of the object being read:
	char *key;
	char etag[HTTP_ETAG_SIZE];
	uint64_t size;
	bool has_size;
	int64_t mtime;
};

// The reply to a HEAD has no body to say why it was refused. That to a GET has.
static void ask_why(struct http_task *task, const char *key, long status)
{
	struct http_request request = {
		.method = "GET",
		.key = key,
		.headers = { { "range", "bytes=0-0" } },
	};
	struct fault first = *task->retry.call.fault;
	struct http_reply reply = { 0 };

	if (http_attempt(task, &request, &reply) == 0 || reply.status != status)
		*task->retry.call.fault = first;
	http_reply_clear(&reply);
}

int s3_head(struct http_task *task, const char *key, struct http_reply *reply)
{
	bool with_crc = task->wants_crc && !task->client->refuses_checksum_mode;
	struct http_request request = {
		.method = "HEAD",
		.key = key,
		.query = { { "versionId", task->version } },
		.headers = { { "x-amz-checksum-mode", with_crc ? "ENABLED" : NULL } },
	};

	if (http_send(task, &request, reply) == 0)
		return 0;
	// Some stores refuse a header that they do not know.
	if (with_crc && (reply->status == 400 || reply->status == 403 || reply->unsupported)) {
		task->client->refuses_checksum_mode = true;
		if (s3_head(task, key, reply) == 0)
			return 0;
		task->client->refuses_checksum_mode = false;
		return -1;
	}
	if (reply->status == 400 || reply->status == 403)
		ask_why(task, key, reply->status);
	return -1;
}

void s3_unquote(char etag[HTTP_ETAG_SIZE], const char *quoted)
{
	size_t length;

	if (text_starts_with(quoted, "W/"))
		quoted += 2;
	quoted += quoted[0] == '"';
	length = strcspn(quoted, "\"\r\n");
	snprintf(etag, HTTP_ETAG_SIZE, "%.*s", length < HTTP_ETAG_SIZE ? (int)length : 0, quoted);
}

// With a key from KMS or from the customer, an ETag only looks like a digest. So does that of an
// object that Alibaba's store lets grow.
static bool etag_is_digest(const struct storage_metadata *headers)
{
	const char *encryption = http_header(headers, "x-amz-server-side-encryption");
	const char *type = http_header(headers, "x-oss-object-type");

	for (size_t i = 0; i < headers->count; i++)
		if (text_starts_with(headers->headers[i].name, "x-goog-encryption-"))
			return false;
	return (!encryption || strcmp(encryption, "AES256") == 0) &&
	       !http_header(headers, "x-amz-server-side-encryption-customer-algorithm") &&
	       (!type || strcmp(type, "Normal") == 0);
}

// A composite one, which ends in "-N", is made of the parts' checksums.
static void describe_crc(const struct storage_metadata *headers, struct http_object *object)
{
	const char *type = http_header(headers, "x-amz-checksum-type");

	object->crc_kind = CHECKSUM_NONE;
	if (type && strcmp(type, "FULL_OBJECT") != 0)
		return;
	for (enum checksum_kind kind = CHECKSUM_CRC32; kind <= CHECKSUM_CRC64NVME; kind++) {
		const char *crc = http_header(headers, checksum_header(kind));

		if (crc && crc[0] && !strchr(crc, '-') && strlen(crc) < sizeof(object->crc)) {
			object->crc_kind = kind;
			snprintf(object->crc, sizeof(object->crc), "%s", crc);
			return;
		}
	}
}

void s3_describe(const struct http_reply *reply, struct http_object *object)
{
	const char *etag = http_header(&reply->headers, "etag");
	const char *rest = object->etag + MD5_HEX_SIZE - 1;
	char md5[MD5_HEX_SIZE];
	uint64_t parts;

	s3_unquote(object->etag, etag ? etag : "");
	object->mtime = http_header_date(&reply->headers, "last-modified");
	describe_crc(&reply->headers, object);
	object->digest[0] = '\0';
	if (etag_is_digest(&reply->headers) && digest_read_md5(md5, object->etag) &&
	    (!rest[0] ||
	     (rest[0] == '-' && text_to_number(rest + 1, 10, &parts) && parts <= HTTP_MOST_PARTS)))
		snprintf(object->digest, sizeof(object->digest), "%s%.8s", md5, rest);
}

bool s3_has_parts(struct http_task *task, const char *key, size_t count)
{
	struct http_request request = {
		.method = "HEAD",
		.key = key,
		.query = { { "partNumber", "1" }, { "versionId", task->version } },
	};
	struct http_reply reply = { 0 };
	uint64_t parts;
	bool has = http_send(task, &request, &reply) == 0 &&
		   http_header_number(&reply.headers, "x-amz-mp-parts-count", &parts) &&
		   parts == count;

	http_reply_clear(&reply);
	return has;
}

// "2009-10-12T17:50:30.000Z"
static int64_t read_time(const char *text)
{
	struct tm utc = { 0 };

	return strptime(text, "%Y-%m-%dT%H:%M:%S", &utc) ? timegm(&utc) : 0;
}

static int replace(char **string, const char *text)
{
	free(*string);
	*string = strdup(text);
	return *string ? 0 : -1;
}

static int end_object(struct listing_reader *reader)
{
	int result = reader->key && reader->has_size
			     ? http_page_add(reader->page, reader->key, reader->size, reader->mtime,
					     reader->etag)
			     : -1;

	free(reader->key);
	*reader = (struct listing_reader){ .page = reader->page, .encoded = reader->encoded };
	return result;
}

static int read_element(const char *path, char *text, void *context)
{
	struct listing_reader *reader = context;

	if (strcmp(path, "Contents") == 0)
		return end_object(reader);
	if (strcmp(path, "Contents/Key") == 0)
		return replace(&reader->key, text);
	if (strcmp(path, "CommonPrefixes/Prefix") == 0)
		return http_page_add(reader->page, text, 0, 0, NULL);
	if (strcmp(path, "NextContinuationToken") == 0)
		return replace(&reader->page->token, text);
	if (strcmp(path, "Contents/Size") == 0)
		reader->has_size =
			text_to_number(text, 10, &reader->size) && reader->size <= INT64_MAX;
	else if (strcmp(path, "Contents/ETag") == 0)
		s3_unquote(reader->etag, text);
	else if (strcmp(path, "Contents/LastModified") == 0)
		reader->mtime = read_time(text);
	else if (strcmp(path, "IsTruncated") == 0)
		reader->page->truncated = strcasestr(text, "true");
	else if (strcmp(path, "EncodingType") == 0)
		reader->encoded = strcmp(text, "url") == 0;
	return 0;
}

static int read_listing(const struct http_reply *reply, struct storage_page *page)
{
	struct listing_reader reader = { .page = page };
	size_t first = page->count;
	int result = xml_read(reply, "ListBucketResult", read_element, &reader);

	free(reader.key);
	// Only now: the reply may say that it is encoded after the keys.
	for (size_t i = first; result == 0 && reader.encoded && i < page->count; i++)
		result = http_decode(page->entries[i].path) ? 0 : -1;
	return result;
}

static int list(struct http_task *task, const struct storage_listing *listing, size_t count,
		struct storage_page *page)
{
	char most[24];
	struct http_request request = {
		.method = "GET",
		.query = { { "continuation-token", listing->token },
			   { "delimiter", listing->recursive ? NULL : "/" },
			   { "encoding-type", "url" },
			   { "list-type", "2" },
			   { "max-keys", most },
			   { "prefix", listing->directory } },
		.long_reply = true,
	};
	struct http_reply reply = { 0 };
	int result;

	snprintf(most, sizeof(most), "%zu", count);
	result = http_send(task, &request, &reply);
	if (result == 0 && read_listing(&reply, page) != 0)
		result = http_fail_garbled(task);
	http_reply_clear(&reply);
	return result;
}

int s3_list(struct http_task *task, const struct storage_listing *listing,
	    struct storage_page *page)
{
	if (list(task, listing, listing->most, page) != 0)
		return -1;
	// Asked for one key, MinIO gives the directory's marker and claims that there is no more.
	if (listing->most > 1 || listing->token || page->truncated || page->count != 1 ||
	    strcmp(page->entries[0].path, listing->directory) != 0)
		return 0;
	storage_page_clear(page);
	return list(task, listing, 2, page);
}
