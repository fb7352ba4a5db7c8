// SPDX-License-Identifier: MIT
// upload, mkdir and copy. Every body goes with its MD5, so a server refuses a damaged one before it
// can appear.
#include "backends/file.h"
#include "backends/http/multipart.h"
#include "backends/http/object.h"
#include "backends/http/operations.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/text.h"

#include <pthread.h>
#include <sys/param.h>

struct source {
	int fd;
	int64_t version;
	pthread_mutex_t lock; // of `hashed`
	size_t hashed;        // parts
};

// The first lane to need a batch hashes all of it.
static int hash_part(struct http_task *task, struct source *source,
		     const struct http_upload *upload, size_t index)
{
	struct http_part *part = &upload->parts[index];
	int result = 0;

	if (upload->count < MD5_FEWEST_PARTS)
		return md5_of_file(task, source->fd, part->offset, part->size, part->md5);
	pthread_mutex_lock(&source->lock);
	while (result == 0 && source->hashed <= index) {
		size_t count = MIN(MD5_LANES, upload->count - source->hashed);

		result = md5_of_parts(task, source->fd, upload->parts + source->hashed, count);
		source->hashed += result == 0 ? count : 0;
	}
	pthread_mutex_unlock(&source->lock);
	return result;
}

static int put_part(struct http_task *task, struct http_request *request,
		    const struct http_upload *upload, size_t index, void *context)
{
	struct source *source = context;
	struct http_part *part = &upload->parts[index];
	struct http_reply reply = { 0 };
	int result = hash_part(task, source, upload, index);

	request->body =
		(struct http_body){ NULL, source->fd, part->offset, part->size, .md5 = part->md5 };
	if (result == 0)
		result = http_send(task, request, &reply);
	if (result == 0)
		result = task->client->dialect->receipt(task, &reply, part->md5, &part->etag);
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

// What is sent has the MD5 of an earlier reading, so the server refuses a mix of old and new.
static int put_whole(struct http_task *task, int fd, uint64_t size,
		     const struct storage_metadata *metadata, enum storage_write write)
{
	unsigned char md5[MD5_SIZE];
	char hex[MD5_HEX_SIZE];
	struct http_request request = {
		.method = "PUT",
		.key = task->path,
		.metadata = metadata,
		.creates = true,
		.body = { .fd = fd, .size = size, .md5 = md5 },
	};
	struct http_reply reply = { 0 };
	int64_t since = sys_uptime(), version = file_version(fd);
	int result;

	if (md5_of_file(task, fd, 0, size, md5) != 0)
		return -1;
	result = http_send_write(task, &request, write, &reply);
	if (result == 0) {
		struct http_object object = { 0 };

		result = task->client->dialect->receipt(task, &reply, md5, NULL);
		task->client->dialect->describe(&reply, &object);
		note_etag(task, object.etag);
	} else if (task->retry.call.fault->code == FAULT_HASH_MISMATCH) {
		file_check_version(fd, version, task->retry.call.fault);
	} else if (http_may_have_landed(task, &reply) &&
		   http_has_landed(task, task->path, size, text_hex(hex, md5, MD5_SIZE), since)) {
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
	struct source source = { fd, file_version(fd), .lock = PTHREAD_MUTEX_INITIALIZER };

	if (!size || (size < task.client->access->multipart_threshold && size <= HTTP_LARGEST_BODY))
		return finish_write(&task, put_whole(&task, fd, size, metadata, write));
	// Better to know before the parts are sent than after.
	if (http_check_vacant(&task, path, write) != 0 &&
	    !(call->fault->code == FAULT_PERMISSION && task.client->honours_conditions))
		return finish_write(&task, -1);
	return finish_write(&task,
			    http_multipart(&task, path, size, metadata, write, put_part, &source));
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
