// SPDX-License-Identifier: MIT
// A listing gives an object's etag and its headers give its MD5, but the two need not agree. What
// both give is the time of its upload, in milliseconds: that serves as its etag here.
#include "backends/fds/fds.h"

#include "backends/http/multipart.h"
#include "backends/http/request.h"

#include <inttypes.h>
#include <sys/param.h>

// In any other unit, a time since 2001 is outside these.
#define LEAST_MILLISECONDS UINT64_C(1000000000000)
#define MOST_MILLISECONDS (100 * LEAST_MILLISECONDS)

static void set_version(struct http_object *object, uint64_t uploaded)
{
	if (uploaded < LEAST_MILLISECONDS || uploaded > MOST_MILLISECONDS)
		return;
	snprintf(object->etag, sizeof(object->etag), "%" PRIu64, uploaded);
	object->mtime = (int64_t)(uploaded / 1000);
}

int fds_head(struct http_task *task, const char *key, struct http_reply *reply)
{
	struct http_request request = {
		.method = "GET",
		.key = key,
		.query = { { "metadata", http_bare } },
	};

	return http_send(task, &request, reply);
}

// Another program may have carried the note over to other content, so it must fit the size.
static void read_note(const struct storage_metadata *headers, struct http_object *object)
{
	const char *note = http_header(headers, FDS_PARTS_HEADER);
	char words[3][MD5_HEX_SIZE], md5[MD5_HEX_SIZE];
	uint64_t size, noted_size, part_size;

	if (!note || sscanf(note, "%20s %20s %32s", words[0], words[1], words[2]) != 3 ||
	    !text_to_number(words[0], 10, &noted_size) ||
	    !text_to_number(words[1], 10, &part_size) || !digest_read_md5(md5, words[2]) ||
	    !http_header_number(headers, FDS_SIZE_HEADER, &size) || size != noted_size ||
	    !part_size || part_size > size || howmany(size, part_size) > HTTP_MOST_PARTS)
		return;
	object->part_size = part_size;
	snprintf(object->digest, sizeof(object->digest), "%s-%u", md5,
		 (unsigned)howmany(size, part_size));
}

void fds_describe(const struct http_reply *reply, struct http_object *object)
{
	const char *md5 = http_header(&reply->headers, "content-md5");
	uint64_t uploaded;

	object->etag[0] = object->digest[0] = '\0';
	object->mtime = http_header_date(&reply->headers, "last-modified");
	if (http_header_number(&reply->headers, "upload-time", &uploaded))
		set_version(object, uploaded);
	if (!md5 || strlen(md5) != MD5_HEX_SIZE - 1 || !digest_read_md5(object->digest, md5))
		read_note(&reply->headers, object);
}

static bool add_object(struct storage_page *page, const cJSON *item)
{
	const char *name = fds_string(item, "name");
	struct http_object object = { 0 };
	uint64_t uploaded;

	if (fds_number(item, "uploadTime", &uploaded))
		set_version(&object, uploaded);
	return name && fds_number(item, "size", &object.size) &&
	       http_page_add(page, name, object.size, object.mtime, object.etag) == 0;
}

static bool read_listing(const cJSON *root, struct storage_page *page)
{
	const cJSON *objects = fds_field(root, "objects"), *item;
	const cJSON *prefixes = fds_field(root, "commonPrefixes");
	const cJSON *truncated = fds_field(root, "truncated");
	const char *marker = fds_string(root, "nextMarker");

	if (!cJSON_IsObject(root) || (objects && !cJSON_IsArray(objects)) ||
	    (prefixes && !cJSON_IsArray(prefixes)) || (truncated && !cJSON_IsBool(truncated)))
		return false;
	for (item = objects ? objects->child : NULL; item; item = item->next)
		if (!add_object(page, item))
			return false;
	for (item = prefixes ? prefixes->child : NULL; item; item = item->next)
		if (!cJSON_IsString(item) ||
		    http_page_add(page, item->valuestring, 0, 0, NULL) != 0)
			return false;
	page->truncated = cJSON_IsTrue(truncated);
	page->token = marker ? strdup(marker) : NULL;
	return !marker || page->token;
}

int fds_list(struct http_task *task, const struct storage_listing *listing,
	     struct storage_page *page)
{
	char most[24];
	// Even an empty prefix is sent: without one, the reply is the bucket's statistics.
	struct http_request request = {
		.method = "GET",
		.query = { { "delimiter", listing->recursive ? "" : "/" },
			   { "marker", listing->token },
			   { "maxKeys", most },
			   { "prefix", listing->directory } },
		.long_reply = true,
	};
	struct http_reply reply = { 0 };
	int result;

	snprintf(most, sizeof(most), "%zu", listing->most);
	result = http_send(task, &request, &reply);
	if (result == 0) {
		cJSON *root = fds_parse(&reply);

		result = read_listing(root, page) ? 0 : http_fail_garbled(task);
		cJSON_Delete(root);
	}
	http_reply_clear(&reply);
	return result;
}
