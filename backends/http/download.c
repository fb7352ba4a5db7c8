// SPDX-License-Identifier: MIT
// A download is cut into pieces, each fetched by one lane. How it is cut follows from how it can
// be verified:
//
//   BY_PARTS   as it was uploaded, since its digest is made of the parts' MD5s; each is
//              hashed as it comes
//   BY_RANGES  evenly; the file is read back in order, as its pieces are finished, for its CRC
//              or else its MD5
//   AS_WHOLE   not at all, and hashed as it comes, or read back for a CRC
//
// A server that cannot serve one cut is asked for the next.
#include "backends/file.h"
#include "backends/http/fetch.h"
#include "backends/http/metadata.h"
#include "backends/http/multipart.h"
#include "backends/http/object.h"
#include "backends/http/operations.h"
#include "backends/http/parallel.h"
#include "common/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#define RANGES_FROM (16 * MIB)

enum cut {
	BY_PARTS,
	BY_RANGES,
	AS_WHOLE
};

struct download {
	const struct storage_entry *entry; // with the etag that every reply must have
	int fd;
	char digest[HTTP_DIGEST_SIZE]; // as the server states it
	uint64_t part_size;            // 0 if the server must say where each part lies
	enum checksum_kind crc_kind;   // if it is verified by `crc`, and not by `digest`
	char crc[CRC_TEXT_SIZE];
	enum cut cut;
	atomic_bool cut_refused;
	// Of a download that was begun without a look at the object:
	bool unseen, lengthless;
	struct storage_metadata headers;
	struct http_part *pieces;
	size_t count;
	_Atomic int64_t written;
	pthread_mutex_t lock; // of the rest
	bool *finished;
	size_t hashed;
	bool hashing;
	struct checksum *whole; // if the file is read back
};

static int fetch(struct http_task *task, struct download *download, size_t index,
		 struct checksum *md5)
{
	struct http_part *piece = &download->pieces[index];
	struct http_fetch fetch = {
		download->entry,
		download->fd,
		piece,
		.alone = download->count == 1,
		.number = download->cut == BY_PARTS && piece->size == 0 ? index + 1 : 0,
		.md5 = md5,
		.headers = download->unseen ? &download->headers : NULL,
	};
	int result = http_fetch(task, &fetch);

	download->written += (int64_t)fetch.done;
	if (fetch.refused)
		download->cut_refused = true;
	if (download->unseen)
		download->lengthless = fetch.lengthless;
	if (fetch.alone && !download->digest[0]) {
		memcpy(download->digest, fetch.object.digest, sizeof(download->digest));
		download->part_size = fetch.object.part_size;
	}
	return result;
}

static int fetch_and_hash(struct http_task *task, struct download *download, size_t index)
{
	struct checksum *md5 = digest_new_checksum(task, CHECKSUM_MD5);
	int result = md5 ? fetch(task, download, index, md5) : -1;

	if (result == 0)
		checksum_finish(md5, download->pieces[index].md5);
	checksum_free(md5);
	return result;
}

// One lane at a time does that, and the others go on fetching.
static int hash_in_order(struct http_task *task, struct download *download, size_t index)
{
	int result = 0;

	pthread_mutex_lock(&download->lock);
	download->finished[index] = true;
	while (result == 0 && !download->hashing && download->hashed < download->count &&
	       download->finished[download->hashed]) {
		const struct http_part *piece = &download->pieces[download->hashed++];

		download->hashing = true;
		pthread_mutex_unlock(&download->lock);
		result = digest_add_part(task, download->whole, download->fd, piece);
		pthread_mutex_lock(&download->lock);
		download->hashing = false;
	}
	pthread_mutex_unlock(&download->lock);
	return result;
}

static int fetch_piece(struct http_task *task, size_t index, void *context)
{
	struct download *download = context;

	if (!download->whole && download->cut != BY_RANGES)
		return fetch_and_hash(task, download, index);
	if (fetch(task, download, index, NULL) != 0)
		return -1;
	return download->whole ? hash_in_order(task, download, index) : 0;
}

// The N of "DIGEST-N", or 0.
static size_t part_count(const char *digest)
{
	const char *dash = digest ? strrchr(digest, '-') : NULL;
	uint64_t count;

	return dash && text_to_number(dash + 1, 10, &count) && count <= HTTP_MOST_PARTS ? count : 0;
}

static bool is_md5(const char *digest)
{
	return digest[0] && !strchr(digest, '-');
}

static bool covers_file(const struct download *download)
{
	uint64_t end = 0;

	for (size_t i = 0; i < download->count; i++) {
		if (download->pieces[i].offset != end)
			return false;
		end += download->pieces[i].size;
	}
	return end == download->entry->size;
}

static int verify(struct http_task *task, struct download *download)
{
	char digest[HTTP_DIGEST_SIZE] = "";
	const char *stated = download->crc_kind ? download->crc : download->digest;
	unsigned char *md5 = download->pieces[0].md5;

	if (!covers_file(download)) {
		download->cut_refused = true;
		return http_fail_garbled(task);
	}
	if (download->crc_kind) {
		checksum_finish_text(download->whole, digest);
	} else if (download->cut == BY_PARTS ||
		   (download->part_size && part_count(download->digest) == 1)) {
		http_digest_of_parts(download->pieces, download->count, digest);
	} else if (is_md5(download->digest)) {
		if (download->whole)
			checksum_finish(download->whole, md5);
		text_hex(digest, md5, MD5_SIZE);
	} else {
		return 0;
	}
	if (strcmp(digest, stated) == 0)
		return 0;
	return http_fail(task, FAULT_HASH_MISMATCH,
			 "what arrived does not match the server's checksum; "
			 "it is damaged on the way or on the server");
}

// 0 if the server must say where each piece lies.
static uint64_t piece_size(const struct download *download)
{
	if (download->cut == BY_RANGES)
		return http_part_size(download->entry->size);
	if (download->cut == BY_PARTS && part_count(download->digest) > 1)
		return download->part_size;
	return download->entry->size;
}

static int cut_up(struct http_task *task, struct download *download)
{
	uint64_t size = download->entry->size, step = piece_size(download);

	download->count = step ? howmany(size, step) : part_count(download->digest);
	if (!size || !download->count)
		download->count = 1;
	download->pieces = calloc(download->count, sizeof(download->pieces[0]));
	download->finished = calloc(download->count, sizeof(download->finished[0]));
	if (!download->pieces || !download->finished)
		return http_fail_errno(task);
	for (size_t i = 0; i < download->count; i++) {
		download->pieces[i].offset = i * step;
		download->pieces[i].size = MIN(step, size - i * step);
	}
	download->hashed = 0;
	download->cut_refused = false;
	if (!download->crc_kind && (download->cut != BY_RANGES || !is_md5(download->digest)))
		return 0;
	download->whole =
		digest_new_checksum(task, download->crc_kind ? download->crc_kind : CHECKSUM_MD5);
	return download->whole ? 0 : -1;
}

static int run(struct http_task *task, struct download *download)
{
	int result = cut_up(task, download);

	task->retry.moved -= atomic_exchange(&download->written, 0);
	if (result == 0)
		result = http_parallel(task, download->count, fetch_piece, download);
	if (result == 0)
		result = verify(task, download);
	free(download->pieces);
	free(download->finished);
	checksum_free(download->whole);
	download->whole = NULL;
	return result;
}

static enum cut choose_cut(struct http_task *task, const struct download *download)
{
	const struct http_dialect *dialect = task->client->dialect;
	size_t parts = download->crc_kind ? 0 : part_count(download->digest);

	if (download->part_size ||
	    (parts && dialect->has_parts && dialect->has_parts(task, task->path, parts)))
		return BY_PARTS;
	return download->entry->size >= RANGES_FROM ? BY_RANGES : AS_WHOLE;
}

static int look_first(struct http_task *task, struct download *download,
		      struct storage_entry *entry, struct http_object *object)
{
	download->unseen = false;
	task->wants_crc = true;
	if (http_look(task, entry->path, object, task->retry.call.metadata) != 0 ||
	    http_check_version(task, entry, object) != 0)
		return -1;
	if (object->etag[0])
		entry->etag = object->etag;
	memcpy(download->digest, object->digest, sizeof(download->digest));
	download->part_size = object->part_size;
	download->crc_kind = object->crc_kind;
	memcpy(download->crc, object->crc, sizeof(download->crc));
	download->cut = choose_cut(task, download);
	return 0;
}

// The second try goes by the MD5 if it can, in case it is the server's CRC that is wrong.
static void prefer_md5(struct http_task *task, struct download *download)
{
	enum checksum_kind kind = download->crc_kind;
	enum cut cut;

	if (!kind || !download->digest[0])
		return;
	download->crc_kind = CHECKSUM_NONE;
	cut = choose_cut(task, download);
	if (cut == BY_PARTS || is_md5(download->digest))
		download->cut = cut;
	else
		download->crc_kind = kind;
}

static int run_until_verified(struct http_task *task, struct download *download)
{
	const enum checksum_kind stated_kind = download->crc_kind;
	bool mismatched = false;

	while (run(task, download) != 0) {
		if (download->cut_refused && download->cut != AS_WHOLE) {
			download->cut++;
			// Without its parts, only the CRC can verify it.
			download->crc_kind = stated_kind;
		} else if (task->retry.call.fault->code == FAULT_HASH_MISMATCH && !mismatched) {
			mismatched = true;
			prefer_md5(task, download);
		} else {
			return -1;
		}
	}
	return 0;
}

// The server may have decompressed it on the way, which a look at it shows.
static bool may_be_decompressed(const struct http_task *task, const struct download *download)
{
	enum fault_code code = task->retry.call.fault->code;

	return download->unseen && download->lengthless &&
	       (code == FAULT_CHANGED || code == FAULT_HASH_MISMATCH);
}

// There are no headers if the download was resumed.
static int fill_metadata(struct http_task *task, const struct storage_metadata *headers)
{
	struct http_object object;

	if (headers->count == 0)
		return http_look(task, task->path, &object, task->retry.call.metadata);
	return http_read_metadata(task, task->path, headers, task->retry.call.metadata);
}

int http_download(struct storage *storage, const struct storage_call *call,
		  const struct storage_entry *entry, int fd)
{
	struct http_task task = http_task(storage, call, entry->path);
	struct storage_entry version = *entry;
	struct download download = {
		.entry = &version,
		.fd = fd,
		.cut = AS_WHOLE,
		.unseen = true,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct http_object object;
	int result = 0;

	task.version = entry->version;
	// Only then can it be in more than one piece, or have parts that the server must be asked
	// about.
	if (entry->size > HTTP_LEAST_PART || (entry->size && part_count(entry->etag)))
		result = look_first(&task, &download, &version, &object);
	if (result == 0)
		result = file_reserve(fd, entry->size, call->fault);
	if (result == 0)
		result = run_until_verified(&task, &download);
	if (result != 0 && may_be_decompressed(&task, &download) &&
	    look_first(&task, &download, &version, &object) == 0)
		result = run_until_verified(&task, &download);
	if (result == 0 && download.unseen && call->metadata)
		result = fill_metadata(&task, &download.headers);
	storage_metadata_clear(&download.headers);
	return result == 0 ? http_finish(&task, 0) : -1;
}
