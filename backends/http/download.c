// SPDX-License-Identifier: MIT
// A download is cut into pieces, each fetched by one lane and resumed where a connection broke.
// How it is cut follows from how it can be verified:
//
//   BY_PARTS   as it was uploaded, since its digest is made of the parts' digests
//   BY_RANGES  evenly; the file is hashed in order, as its pieces are finished
//   AS_WHOLE   not at all, and hashed as it comes
//
// A server that cannot serve one cut is asked for the next.
#include "backends/http/multipart.h"
#include "backends/http/object.h"
#include "backends/http/operations.h"
#include "backends/http/parallel.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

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
	enum cut cut;
	atomic_bool cut_refused;
	struct http_part *pieces;
	size_t count;
	_Atomic int64_t written;
	// For BY_RANGES:
	pthread_mutex_t lock;
	bool *finished;
	size_t hashed;
	EVP_MD_CTX *md5;
};

struct fetch {
	struct http_task *task;
	struct download *download;
	struct http_part *piece;
	bool placed; // the piece's offset and size are known
	uint64_t done;
	EVP_MD_CTX *md5; // NULL for BY_RANGES
};

static int refuse_cut(struct http_task *task, struct download *download)
{
	download->cut_refused = true;
	return http_fail_garbled(task);
}

static void count_bytes(struct fetch *fetch, int64_t bytes)
{
	fetch->done += (uint64_t)bytes;
	fetch->task->moved += bytes;
	fetch->download->written += bytes;
}

// "bytes FIRST-LAST/TOTAL"
static bool read_range(const char *value, uint64_t *first, uint64_t *last, uint64_t *total)
{
	char words[3][21];

	return value &&
	       sscanf(value, "bytes %20[0-9]-%20[0-9]/%20[0-9]", words[0], words[1], words[2]) ==
		       3 &&
	       text_to_number(words[0], 10, first) && text_to_number(words[1], 10, last) &&
	       text_to_number(words[2], 10, total) && *first <= *last && *last < *total;
}

static int begin_range(struct fetch *fetch, const struct http_reply *reply,
		       struct http_object *object)
{
	struct http_part *piece = fetch->piece;
	uint64_t first, last;

	if (!read_range(http_header(&reply->headers, "content-range"), &first, &last,
			&object->size))
		return refuse_cut(fetch->task, fetch->download);
	if (http_check_version(fetch->task, fetch->download->entry, object) != 0)
		return -1;
	if (!fetch->placed) {
		piece->offset = first;
		piece->size = last + 1 - first;
		fetch->placed = true;
	}
	if (first != piece->offset + fetch->done || last + 1 != piece->offset + piece->size)
		return refuse_cut(fetch->task, fetch->download);
	return 0;
}

static int begin_body(void *context, const struct http_reply *reply)
{
	struct fetch *fetch = context;
	struct download *download = fetch->download;
	struct http_object object = { 0 };

	fetch->task->client->dialect->describe(reply, &object);
	if (reply->status == 206)
		return begin_range(fetch, reply, &object);
	if (download->count > 1)
		return refuse_cut(fetch->task, download);
	if (!http_header_number(&reply->headers, "content-length", &object.size))
		object.size = download->entry->size;
	if (http_check_version(fetch->task, download->entry, &object) != 0)
		return -1;
	if (!download->digest[0]) {
		memcpy(download->digest, object.digest, sizeof(download->digest));
		download->part_size = object.part_size;
	}
	count_bytes(fetch, -(int64_t)fetch->done);
	if (fetch->md5)
		EVP_DigestInit_ex(fetch->md5, NULL, NULL);
	return 0;
}

static int fail_size(struct http_task *task)
{
	return http_fail(task, FAULT_CHANGED,
			 "it is not the size that it was said to be; try again");
}

static int write_body(void *context, const char *bytes, size_t length)
{
	struct fetch *fetch = context;

	if (length > fetch->piece->size - fetch->done)
		return fail_size(fetch->task);
	if (fetch->md5)
		EVP_DigestUpdate(fetch->md5, bytes, length);
	while (length > 0) {
		ssize_t wrote =
			TEMP_FAILURE_RETRY(pwrite(fetch->download->fd, bytes, length,
						  (off_t)(fetch->piece->offset + fetch->done)));

		if (wrote < 0)
			return fault_errno(fetch->task->call.fault, "cannot write the local file");
		count_bytes(fetch, wrote);
		bytes += wrote;
		length -= (size_t)wrote;
	}
	return 0;
}

static int fetch_rest(struct fetch *fetch, struct http_reply *reply)
{
	const struct download *download = fetch->download;
	const struct http_part *piece = fetch->piece;
	const char *etag = download->entry->etag;
	bool matched = etag && fetch->task->client->dialect->conditional;
	bool ranged = fetch->placed && (download->count > 1 || fetch->done > 0);
	char number[24], range[HTTP_RANGE_SIZE], quoted[HTTP_ETAG_SIZE + 2];
	struct http_sink sink = { begin_body, write_body, fetch };
	struct http_request request = {
		.method = "GET",
		.key = download->entry->path,
		.query = { { "partNumber", fetch->placed ? NULL : number } },
		.headers = { { "range", ranged ? range : NULL },
			     { "if-match", matched ? quoted : NULL } },
		.sink = &sink,
	};

	snprintf(number, sizeof(number), "%td", piece - download->pieces + 1);
	http_range(range, piece->offset + fetch->done, piece->size - fetch->done);
	snprintf(quoted, sizeof(quoted), "\"%s\"", matched ? etag : "");
	return http_attempt(fetch->task, &request, reply);
}

static int fetch_all(struct fetch *fetch)
{
	struct http_retries retries = { 0 };
	struct http_reply reply = { 0 };
	uint64_t furthest = 0;
	int result;

	while ((result = fetch_rest(fetch, &reply)) != 0) {
		// A link that drops now and then still gets there.
		if (fetch->done >= furthest + MIB) {
			furthest = fetch->done;
			retries = (struct http_retries){ 0 };
		}
		if (reply.status == 416)
			fetch->download->cut_refused = true;
		if (!http_back_off(fetch->task, &retries, &reply))
			break;
		// No range is left to ask for.
		if (fetch->done == fetch->piece->size && fetch->done > 0) {
			result = 0;
			break;
		}
	}
	http_reply_clear(&reply);
	return result == 0 && fetch->done != fetch->piece->size ? fail_size(fetch->task) : result;
}

static int hash_in_order(struct http_task *task, struct download *download, size_t index)
{
	int result = 0;

	pthread_mutex_lock(&download->lock);
	download->finished[index] = true;
	while (result == 0 && download->hashed < download->count &&
	       download->finished[download->hashed]) {
		const struct http_part *piece = &download->pieces[download->hashed++];

		result =
			md5_add_file(task, download->md5, download->fd, piece->offset, piece->size);
	}
	pthread_mutex_unlock(&download->lock);
	return result;
}

static int fetch_piece(struct http_task *task, size_t index, void *context)
{
	struct download *download = context;
	struct fetch fetch = {
		.task = task,
		.download = download,
		.piece = &download->pieces[index],
		.placed = download->pieces[index].size > 0 || download->cut == AS_WHOLE,
	};
	int result;

	if (download->cut == BY_RANGES) {
		result = fetch_all(&fetch);
		return result == 0 && download->md5 ? hash_in_order(task, download, index) : result;
	}
	fetch.md5 = md5_new(task);
	result = fetch.md5 ? fetch_all(&fetch) : -1;
	if (result == 0)
		EVP_DigestFinal_ex(fetch.md5, fetch.piece->md5, NULL);
	EVP_MD_CTX_free(fetch.md5);
	return result;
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
	unsigned char *md5 = download->pieces[0].md5;

	if (!covers_file(download))
		return refuse_cut(task, download);
	if (download->cut == BY_PARTS ||
	    (download->part_size && part_count(download->digest) == 1)) {
		http_digest_of_parts(download->pieces, download->count, digest);
	} else if (is_md5(download->digest)) {
		if (download->md5)
			EVP_DigestFinal_ex(download->md5, md5, NULL);
		text_hex(digest, md5, MD5_SIZE);
	} else {
		return 0;
	}
	if (strcmp(digest, download->digest) == 0)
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
	if (download->cut != BY_RANGES || !is_md5(download->digest))
		return 0;
	download->md5 = md5_new(task);
	return download->md5 ? 0 : -1;
}

static int run(struct http_task *task, struct download *download)
{
	int result = cut_up(task, download);

	task->moved -= atomic_exchange(&download->written, 0);
	if (result == 0)
		result = http_parallel(task, download->count, fetch_piece, download);
	if (result == 0)
		result = verify(task, download);
	free(download->pieces);
	free(download->finished);
	EVP_MD_CTX_free(download->md5);
	download->md5 = NULL;
	return result;
}

static enum cut choose_cut(struct http_task *task, const struct download *download)
{
	const struct http_dialect *dialect = task->client->dialect;
	size_t parts = part_count(download->digest);
	bool readable = (fcntl(download->fd, F_GETFL) & O_ACCMODE) == O_RDWR;

	if (download->part_size ||
	    (parts && dialect->has_parts && dialect->has_parts(task, task->path, parts)))
		return BY_PARTS;
	if (download->entry->size >= RANGES_FROM && (readable || !is_md5(download->digest)))
		return BY_RANGES;
	return AS_WHOLE;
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
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct http_object object;
	bool mismatched = false;

	// Only then can it be in more than one piece, or have parts that the server must be asked
	// about.
	if (entry->size > HTTP_LEAST_PART || (entry->size && part_count(entry->etag))) {
		if (http_look(&task, entry->path, &object, NULL) != 0 ||
		    http_check_version(&task, entry, &object) != 0)
			return -1;
		if (object.etag[0])
			version.etag = object.etag;
		memcpy(download.digest, object.digest, sizeof(download.digest));
		download.part_size = object.part_size;
		download.cut = choose_cut(&task, &download);
	}
	while (run(&task, &download) != 0) {
		if (download.cut_refused && download.cut != AS_WHOLE)
			download.cut++;
		else if (call->fault->code == FAULT_HASH_MISMATCH && !mismatched)
			mismatched = true;
		else
			return -1;
	}
	return http_finish(&task, 0);
}
