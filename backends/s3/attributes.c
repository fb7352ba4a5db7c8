// SPDX-License-Identifier: MIT
// What S3 knows of an object besides its bytes and plain headers: encryption, storage class, tags
// and versions.
#include "backends/s3/s3.h"

#include "backends/http/request.h"
#include "backends/s3/xml.h"

#define ENCRYPTION "x-amz-server-side-encryption"
#define KMS_KEY ENCRYPTION "-aws-kms-key-id"
#define STORAGE_CLASS "x-amz-storage-class"

static int add_unless_given(struct storage_metadata *headers, const char *name, const char *value)
{
	return value && !http_header(headers, name) ? http_header_add(headers, name, value) : 0;
}

// An object's own KMS key stays. AES256 is what AWS says of every other object, so the section's
// choice goes before that.
int s3_add_defaults(const struct storage_call *call, struct storage_metadata *headers)
{
	const struct storage_access *access = call->access;
	const char *encryption =
		access->kms_key && !access->encryption ? "aws:kms" : access->encryption;
	const char *own = http_header(headers, ENCRYPTION);

	if (encryption && own && strcmp(own, "AES256") == 0)
		storage_metadata_remove(headers, ENCRYPTION);
	// A customer's key rules out any other.
	if (!http_header(headers, ENCRYPTION "-customer-algorithm") &&
	    (add_unless_given(headers, ENCRYPTION, encryption) != 0 ||
	     add_unless_given(headers, KMS_KEY, access->kms_key) != 0))
		return -1;
	return call->existing ? 0 : add_unless_given(headers, STORAGE_CLASS, access->storage_class);
}

// As the x-amz-tagging header has them: "KEY=VALUE&KEY=VALUE".
struct tag_reader {
	struct text tags;
	char key[1024], value[2048];
};

static int read_tag(const char *path, char *text, void *context)
{
	struct tag_reader *reader = context;

	if (strcmp(path, "TagSet/Tag/Key") == 0)
		snprintf(reader->key, sizeof(reader->key), "%s", text);
	if (strcmp(path, "TagSet/Tag/Value") == 0)
		snprintf(reader->value, sizeof(reader->value), "%s", text);
	if (strcmp(path, "TagSet/Tag") != 0)
		return 0;
	text_add(&reader->tags, reader->tags.length ? "&" : "");
	http_add_encoded(&reader->tags, reader->key, "");
	text_add_char(&reader->tags, '=');
	http_add_encoded(&reader->tags, reader->value, "");
	reader->key[0] = reader->value[0] = '\0';
	return reader->tags.overflowed ? -1 : 0;
}

static int read_tags(struct http_task *task, const char *key, struct storage_metadata *metadata)
{
	struct http_request request = {
		.method = "GET",
		.key = key,
		.query = { { "tagging", http_bare }, { "versionId", task->version } },
	};
	char buffer[HTTP_LONGEST_URL];
	struct tag_reader reader = { .tags = TEXT_OVER(buffer) };
	struct http_reply reply = { 0 };
	bool gzip = task->gzip;
	int result;

	task->gzip = false;
	result = http_send(task, &request, &reply);
	task->gzip = gzip;
	if (result == 0 && xml_read(&reply, "Tagging", read_tag, &reader) != 0)
		result = http_fail_garbled(task);
	if (result == 0 && reader.tags.length &&
	    storage_metadata_add(metadata, "tagging", buffer) != 0)
		result = http_fail_errno(task);
	http_reply_clear(&reply);
	return result;
}

int s3_read_more(struct http_task *task, const char *key, const struct storage_metadata *headers,
		 struct storage_metadata *metadata)
{
	const char *version = http_header(headers, "x-amz-version-id");
	uint64_t tags;

	if (version && storage_metadata_add(metadata, "version-id", version) != 0)
		return http_fail_errno(task);
	if (http_header_number(headers, "x-amz-tagging-count", &tags) && tags > 0)
		return read_tags(task, key, metadata);
	return 0;
}

// MinIO can exempt prefixes from versioning.
static int read_versioning(const char *path, char *text, void *context)
{
	bool *enabled = context;

	if (strcmp(path, "Status") == 0)
		*enabled = strcmp(text, "Enabled") == 0;
	return strcmp(path, "ExcludedPrefixes/Prefix") == 0 ? -1 : 0;
}

// An object's version id proves nothing: R2 gives ids and keeps no versions.
bool s3_is_versioned(struct storage *storage, const struct storage_call *call)
{
	struct http_task task = http_task(storage, call, "");
	struct http_request request = { .method = "GET", .query = { { "versioning", http_bare } } };
	struct http_reply reply = { 0 };
	bool enabled = false;

	if (http_send(&task, &request, &reply) != 0 ||
	    xml_read(&reply, "VersioningConfiguration", read_versioning, &enabled) != 0)
		enabled = false;
	http_reply_clear(&reply);
	return enabled;
}
