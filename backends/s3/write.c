// SPDX-License-Identifier: MIT
#include "backends/s3/s3.h"

#include "backends/http/multipart.h"
#include "backends/http/object.h"
#include "backends/s3/xml.h"
#include "common/text.h"

#include <stdlib.h>

#define CHECKSUM_ALGORITHM "x-amz-checksum-algorithm"

// The headers that name what is to be copied.
struct copy_source {
	const char *location;
	const char *version; // may be NULL
};

int s3_receipt(struct http_task *task, const struct http_reply *reply, const unsigned char *md5,
	       char **etag)
{
	const char *stated = http_header(&reply->headers, "etag");
	struct http_object object;
	char hex[MD5_HEX_SIZE];

	if (!stated)
		return http_fail_garbled(task);
	// For a server that ignores Content-MD5.
	s3_describe(reply, &object);
	if (md5 && strlen(object.digest) == MD5_HEX_SIZE - 1 &&
	    strcmp(object.digest, text_hex(hex, md5, MD5_SIZE)) != 0)
		return http_fail(
			task, FAULT_HASH_MISMATCH,
			"the server's checksum differs from the file's; %s",
			etag ? "try again"
			     : "it may hold a damaged copy: upload again with --overwrite");
	if (etag)
		*etag = strdup(stated);
	return !etag || *etag ? 0 : http_fail_errno(task);
}

int s3_begin(struct http_task *task, struct http_upload *upload)
{
	struct http_request request = {
		.method = "POST",
		.key = upload->key,
		.query = { { "uploads", http_bare } },
		.headers = { { CHECKSUM_ALGORITHM, upload->by_crc ? "CRC32" : NULL },
			     { "x-amz-checksum-type", upload->by_crc ? "FULL_OBJECT" : NULL } },
		.metadata = upload->metadata,
		.creates = true,
	};
	struct http_reply reply = { 0 };
	int result = http_send(task, &request, &reply);

	if (!http_header(&reply.headers, CHECKSUM_ALGORITHM))
		upload->by_crc = false;
	if (result == 0)
		upload->id = xml_find(&reply, "InitiateMultipartUploadResult", "UploadId");
	http_reply_clear(&reply);
	return result;
}

// Status 200 is sent before the work is done: only the whole document says that it was.
static int expect_etag(struct http_task *task, const struct http_reply *reply, const char *root,
		       char **kept)
{
	char *etag = xml_find(reply, root, "ETag");

	if (!etag)
		return http_fail_garbled(task);
	if (kept)
		*kept = etag;
	else
		free(etag);
	return 0;
}

static char *write_manifest(const struct http_upload *upload)
{
	char *text = NULL;
	size_t length;
	FILE *stream = open_memstream(&text, &length);

	if (!stream)
		return NULL;
	fputs("<CompleteMultipartUpload " S3_NAMESPACE ">", stream);
	for (size_t i = 0; i < upload->count; i++) {
		fprintf(stream, "<Part><PartNumber>%zu</PartNumber>", i + 1);
		xml_write(stream, "ETag", upload->parts[i].etag);
		if (upload->by_crc)
			xml_write(stream, "ChecksumCRC32", upload->parts[i].crc32);
		fputs("</Part>", stream);
	}
	fputs("</CompleteMultipartUpload>", stream);
	return xml_finish(stream, &text);
}

int s3_complete(struct http_task *task, const struct http_upload *upload, enum storage_write write,
		struct http_reply *reply)
{
	struct http_request request = {
		.method = "POST",
		.key = upload->key,
		.query = { { "uploadId", upload->id } },
		.headers = { { "content-type", "application/xml" } },
		.final_conflict = true,
		.workload = upload->size,
	};
	char *manifest = write_manifest(upload);
	int result;

	if (!manifest)
		return http_fail_errno(task);
	request.body = http_text_body(manifest);
	result = http_send_write(task, &request, write, reply);
	free(manifest);
	return result == 0 ? expect_etag(task, reply, "CompleteMultipartUploadResult", NULL) : -1;
}

static void name_source(struct http_request *request, const struct copy_source *source)
{
	request->headers[0] = (struct http_field){ "x-amz-copy-source", source->location };
	request->headers[1] = (struct http_field){ "x-amz-copy-source-if-match", source->version };
}

static int copy_part(struct http_task *task, struct http_request *request,
		     const struct http_upload *upload, size_t index, void *context)
{
	struct http_part *part = &upload->parts[index];
	struct http_reply reply = { 0 };
	char range[HTTP_RANGE_SIZE];
	int result;

	name_source(request, context);
	request->headers[2] = (struct http_field){ "x-amz-copy-source-range",
						   http_range(range, part->offset, part->size) };
	request->workload = part->size;
	result = http_send(task, request, &reply);
	if (result == 0)
		result = expect_etag(task, &reply, "CopyPartResult", &part->etag);
	http_reply_clear(&reply);
	return result;
}

static int copy_whole(struct http_task *task, const struct storage_entry *from,
		      const struct copy_source *source, const struct storage_metadata *metadata,
		      const char *to, enum storage_write write, struct http_reply *reply,
		      char *etag)
{
	struct http_request request = {
		.method = "PUT",
		.key = to,
		.metadata = metadata,
		.creates = true,
		.copying = true,
		.workload = from->size,
	};
	struct fault fault;
	struct http_object now;
	char *stated = NULL;

	// Whatever the directive, S3 resets the encryption, the storage class and the redirect
	// unless they are sent again. MinIO resets Expires too, and takes it only with REPLACE.
	name_source(&request, source);
	if (task->retry.call.metadata || storage_metadata_get(metadata, "expires"))
		request.headers[2] = (struct http_field){ "x-amz-metadata-directive", "REPLACE" };
	if (task->retry.call.metadata)
		request.headers[3] = (struct http_field){ "x-amz-tagging-directive", "REPLACE" };
	if (http_send_write(task, &request, write, reply) == 0) {
		if (expect_etag(task, reply, "CopyObjectResult", &stated) != 0 || !stated)
			return -1;
		s3_unquote(etag, stated);
		free(stated);
		return 0;
	}
	// The reply does not say which of the two conditions has failed.
	fault = *task->retry.call.fault;
	if (reply->status == 412 && !from->version &&
	    (http_look(task, from->path, &now, NULL) != 0 ||
	     http_check_version(task, from, &now) != 0))
		return -1;
	*task->retry.call.fault = fault;
	return -1;
}

int s3_copy(struct http_task *task, const struct storage_entry *from,
	    const struct storage_metadata *metadata, const char *to, enum storage_write write,
	    struct http_reply *reply, char *etag)
{
	char buffer[HTTP_LONGEST_URL], version[HTTP_ETAG_SIZE + 2];
	struct text location = TEXT_OVER(buffer);
	struct copy_source source = { buffer, from->etag ? version : NULL };

	text_add_char(&location, '/');
	http_add_encoded(&location, task->client->access->bucket, ":");
	text_add_char(&location, '/');
	http_add_encoded(&location, from->path, "/");
	if (from->version) {
		text_add(&location, "?versionId=");
		http_add_encoded(&location, from->version, "");
	}
	snprintf(version, sizeof(version), "\"%s\"", from->etag ? from->etag : "");
	if (location.overflowed)
		return http_fail(task, FAULT_USAGE, "the name is too long");
	if (from->size <= HTTP_LARGEST_BODY) {
		int result = copy_whole(task, from, &source, metadata, to, write, reply, etag);

		if (result == 0 || !reply->oversized || !from->size)
			return result;
	} else if (http_check_vacant(task, to, write) != 0) {
		return -1;
	}
	return http_multipart(task, &(struct http_upload){ to, metadata, .size = from->size },
			      write, copy_part, &source);
}
