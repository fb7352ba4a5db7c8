// SPDX-License-Identifier: MIT
// upload, mkdir and copy. Every body goes with its MD5 or its CRC, so a server refuses a damaged
// one before it can appear.
#include "backends/file.h"
#include "backends/http/multipart.h"
#include "backends/http/object.h"
#include "backends/http/operations.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/text.h"

#include <openssl/crypto.h>

struct source {
	int fd;
	int64_t version;
};

// A CRC is many times faster, now and for each download. Some stores refuse its header, or ignore
// it; those that are known to honour conditions are recent enough to check it.
static bool sends_crc(const struct http_task *task, uint64_t size)
{
	return size > HTTP_LEAST_PART && task->client->honours_conditions;
}

static int make_body(struct http_task *task, int fd, struct http_part *part, bool by_crc,
		     struct http_body *body)
{
	*body = (struct http_body){ NULL,
				    fd,
				    part->offset,
				    part->size,
				    .md5 = by_crc ? NULL : part->md5,
				    .crc32 = by_crc ? part->crc32 : NULL };
	return digest_part(task, by_crc ? CHECKSUM_CRC32 : CHECKSUM_MD5, fd, part);
}

static int need_md5(struct http_task *task, const struct http_body *body, struct http_part *part)
{
	return body->md5 ? 0 : digest_part(task, CHECKSUM_MD5, body->fd, part);
}

// A server that has checked a CRC repeats it.
static int check_receipt(struct http_task *task, const struct http_body *body,
			 const struct http_reply *reply, struct http_part *part, char **etag)
{
	const struct http_dialect *dialect = task->client->dialect;
	const char *crc = http_header(&reply->headers, checksum_header(CHECKSUM_CRC32));
	struct http_object object = { 0 };

	if (!body->crc32 || !crc || strcmp(crc, body->crc32) != 0)
		return need_md5(task, body, part) == 0
			       ? dialect->receipt(task, reply, part->md5, etag)
			       : -1;
	// By this, an upload whose last reply is lost is recognised.
	dialect->describe(reply, &object);
	OPENSSL_hexstr2buf_ex(part->md5, MD5_SIZE, NULL, object.digest, '\0');
	return dialect->receipt(task, reply, NULL, etag);
}

static int put_part(struct http_task *task, struct http_request *request,
		    const struct http_upload *upload, size_t index, void *context)
{
	const struct source *source = context;
	struct http_part *part = &upload->parts[index];
	struct http_reply reply = { 0 };
	int result = make_body(task, source->fd, part, upload->by_crc, &request->body);

	if (result == 0)
		result = http_send(task, request, &reply);
	if (result == 0)
		result = check_receipt(task, &request->body, &reply, part, &part->etag);
	http_reply_clear(&reply);
	// A change of the file explains a mismatch too.
	if ((result == 0 || task->retry.call.fault->code == FAULT_HASH_MISMATCH) &&
	    file_check_version(source->fd, source->version, task->retry.call.fault) != 0)
		return -1;
	return result;
}

static void note_etag(const struct http_task *task, const char *etag)
{
	struct storage_outcome *outcome = task->retry.call.outcome;

	if (outcome && *etag) {
		outcome->described = true;
		snprintf(outcome->etag, sizeof(outcome->etag), "%s", etag);
	}
}

static int finish_write(struct http_task *task, int result)
{
	if (task->retry.call.outcome)
		task->retry.call.outcome->untouched = result != 0 && !task->written;
	return http_finish(task, result);
}

// What is sent has the checksum of an earlier reading, so the server refuses a mix of old and new.
static int put_whole(struct http_task *task, int fd, uint64_t size,
		     const struct storage_metadata *metadata, enum storage_write write)
{
	struct http_part whole = { .size = size };
	char hex[MD5_HEX_SIZE];
	struct http_request request = {
		.method = "PUT",
		.key = task->path,
		.metadata = metadata,
		.creates = true,
	};
	struct http_reply reply = { 0 };
	int64_t since = sys_uptime(), version = file_version(fd);
	int result;

	if (make_body(task, fd, &whole, sends_crc(task, size), &request.body) != 0)
		return -1;
	result = http_send_write(task, &request, write, &reply);
	if (result == 0) {
		struct http_object object = { 0 };

		result = check_receipt(task, &request.body, &reply, &whole, NULL);
		task->client->dialect->describe(&reply, &object);
		note_etag(task, object.etag);
	} else if (task->retry.call.fault->code == FAULT_HASH_MISMATCH) {
		file_check_version(fd, version, task->retry.call.fault);
	} else if (http_may_have_landed(task, &reply) &&
		   need_md5(task, &request.body, &whole) == 0 &&
		   http_has_landed(task, task->path, size, text_hex(hex, whole.md5, MD5_SIZE),
				   since)) {
		task->retry.moved += (int64_t)size;
		retry_report(&task->retry);
		result = 0;
	}
	http_reply_clear(&reply);
	return result;
}

int http_upload(struct storage *storage, const struct storage_call *call, const char *path, int fd,
		uint64_t size, const struct storage_metadata *metadata, enum storage_write write)
{
	struct http_task task = http_task(storage, call, path);
	struct source source = { fd, file_version(fd) };
	struct http_upload upload = { path, metadata, .size = size };

	if (!size || (size < task.client->access->multipart_threshold && size <= HTTP_LARGEST_BODY))
		return finish_write(&task, put_whole(&task, fd, size, metadata, write));
	// Better to know before the parts are sent than after.
	if (http_check_vacant(&task, path, write) != 0 &&
	    !(call->fault->code == FAULT_PERMISSION && task.client->honours_conditions))
		return finish_write(&task, -1);
	upload.by_crc = sends_crc(&task, size);
	return finish_write(&task, http_multipart(&task, &upload, write, put_part, &source));
}

// The directories above it are there by being its prefixes.
int http_mkdir(struct storage *storage, const struct storage_call *call, const char *directory)
{
	struct http_task task = http_task(storage, call, directory);

	if (!directory[0])
		return http_finish(&task, 0);
	if (put_whole(&task, -1, 0, NULL, STORAGE_CREATE) != 0)
		return http_finish(&task, call->fault->code == FAULT_EXISTS ? 0 : -1);
	storage_made_directory(call, directory);
	return http_finish(&task, 0);
}

// The digest of an object in parts depends on where it was cut.
static const char *whole_md5(const struct http_object *object)
{
	return strchr(object->digest, '-') ? "" : object->digest;
}

static int check_copy(struct http_task *task, const struct http_object *source, const char *to)
{
	struct http_object copy;

	if (http_look(task, to, &copy, NULL) != 0)
		return -1;
	note_etag(task, copy.etag);
	if (copy.size == source->size && (!whole_md5(source)[0] || !whole_md5(&copy)[0] ||
					  strcmp(source->digest, copy.digest) == 0))
		return 0;
	return http_fail(task, FAULT_HASH_MISMATCH,
			 "the copy at %.400s differs from it; copy again with --overwrite",
			 shown(to));
}

static int copy_checked(struct http_task *task, const struct storage_entry *from,
			const struct http_object *source, const struct storage_metadata *metadata,
			const char *to, enum storage_write write)
{
	struct http_reply reply = { 0 };
	int64_t since = sys_uptime();
	char etag[HTTP_ETAG_SIZE] = "";
	int result = task->client->dialect->copy(task, from, metadata, to, write, &reply, etag);

	if (result != 0 && http_may_have_landed(task, &reply) && whole_md5(source)[0] &&
	    http_has_landed(task, to, from->size, source->digest, since))
		result = 0;
	http_reply_clear(&reply);
	if (result != 0)
		return -1;
	task->in_doubt = true;
	task->retry.moved += (int64_t)from->size;
	retry_report(&task->retry);
	if (!*etag || strcmp(etag, whole_md5(source)) != 0)
		return check_copy(task, source, to);
	note_etag(task, etag);
	return 0;
}

int http_copy(struct storage *storage, const struct storage_call *call,
	      const struct storage_entry *from, const char *to, enum storage_write write)
{
	struct http_task task = http_task(storage, call, from->path);
	struct storage_metadata metadata = { 0 };
	struct http_object source;
	int result;

	task.version = from->version;
	result = http_look(&task, from->path, &source, call->metadata ? NULL : &metadata);
	task.version = NULL;
	if (result == 0)
		result = http_check_version(&task, from, &source);
	if (result == 0 && strcmp(from->path, to) == 0 && !from->version)
		result = http_check_vacant(&task, to, write);
	else if (result == 0)
		result = copy_checked(&task, from, &source,
				      call->metadata ? call->metadata : &metadata, to, write);
	storage_metadata_clear(&metadata);
	return finish_write(&task, result);
}
