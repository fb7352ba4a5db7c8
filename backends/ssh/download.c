// SPDX-License-Identifier: MIT
#include "backends/file.h"
#include "backends/ssh/pipeline.h"
#include "backends/ssh/sftp.h"
#include "backends/ssh/transfer.h"
#include "common/shown.h"
#include "common/text.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// libssh2 asks for four buffers ahead, even past the end of the file.
#define SMALLEST_BUFFER ((size_t)8 * 1024)
#define SAMPLE_SIZE ((size_t)4096)
// A file of up to so many reads is small.
#define MOST_PIECES 32

struct source {
	struct ssh_task *task;
	struct sftp_place place;
	LIBSSH2_SFTP_HANDLE *handle;
	char etag[SFTP_ETAG_SIZE]; // as it was opened
};

struct comparison {
	int fd;
	bool differs;
};

// Takes bytes that start at `offset` of the file.
typedef int sink(struct ssh_task *task, void *context, uint64_t offset, const char *bytes,
		 size_t size);

static int fail_changed(struct source *source)
{
	return fault_set(source->task->fault, FAULT_CHANGED,
			 "%s on %s has changed meanwhile; try again once nothing rewrites it",
			 shown(source->place.asked), ssh_name(source->task));
}

static int refresh(struct source *source, char etag[SFTP_ETAG_SIZE])
{
	struct ssh_task *task = source->task;
	struct sftp_place *place = &source->place;

	if (sftp_check(task, SSH_AWAIT(task, libssh2_sftp_fstat(source->handle, &place->status)),
		       "read", place->asked) < 0)
		return -1;
	sftp_etag(&place->status, etag);
	return 0;
}

// close_source must follow, even on failure.
static int find_source(struct ssh_task *task, const char *path, struct source *source)
{
	source->task = task;
	source->handle = NULL;
	if (sftp_find(task, path, &source->place) < 0)
		return -1;
	sftp_etag(&source->place.status, source->etag);
	// Opening a pipe would hang the server's SFTP process.
	return sftp_require_file(task, &source->place);
}

static int open_source(struct source *source)
{
	struct sftp_place *place = &source->place;
	struct ssh_task *task = source->task;

	source->handle = sftp_open(task, place->path, LIBSSH2_FXF_READ, 0, LIBSSH2_SFTP_OPENFILE);
	if (!source->handle)
		return sftp_check(task, ssh_error_of(task, NULL), "read", place->asked);
	if (sftp_confirm(task, place, place->path) < 0)
		return -1;
	return refresh(source, source->etag);
}

static void close_source(struct source *source)
{
	if (source->handle)
		(void)SSH_AWAIT(source->task, libssh2_sftp_close(source->handle));
}

static int read_span(struct source *source, uint64_t offset, uint64_t end, sink *take,
		     void *context)
{
	struct ssh_task *task = source->task;
	uint64_t wanted = (end - offset) / 4 + SMALLEST_BUFFER;
	size_t size = wanted < SFTP_BUFFER_SIZE ? wanted : SFTP_BUFFER_SIZE;
	char *buffer = malloc(size);
	int result = buffer ? 0 : fault_errno(task->fault, "cannot read a file");

	libssh2_sftp_seek64(source->handle, offset);
	while (result == 0 && offset < end && (result = ssh_check(task)) == 0) {
		ssize_t got = SSH_AWAIT(task, libssh2_sftp_read(source->handle, buffer, size));
		size_t useful = (uint64_t)got < end - offset ? (size_t)got : end - offset;

		if (got <= 0) {
			result = got < 0 ? sftp_check(task, got, "read", source->place.asked)
					 : fail_changed(source);
			break;
		}
		result = take(task, context, offset, buffer, useful);
		offset += useful;
		ssh_count(task, (int64_t)useful);
	}
	free(buffer);
	return result;
}

static int write_out(struct ssh_task *task, void *fd, uint64_t offset, const char *bytes,
		     size_t size)
{
	return file_write(*(int *)fd, bytes, size, offset, task->fault);
}

static int compare_with(struct ssh_task *task, void *context, uint64_t offset, const char *bytes,
			size_t size)
{
	struct comparison *comparison = context;
	char copy[SAMPLE_SIZE];

	if (file_read(comparison->fd, copy, size, offset, task->fault) < 0)
		return -1;
	comparison->differs |= memcmp(copy, bytes, size) != 0;
	return 0;
}

// A file that was only appended to still begins as the copy does, and has the copy's end where it
// was.
static int require_appended(struct source *source, uint64_t size, int fd)
{
	struct comparison comparison = { .fd = fd };
	uint64_t sample = MIN(size, SAMPLE_SIZE);

	if (source->place.status.filesize <= size)
		return fail_changed(source);
	if (read_span(source, 0, sample, compare_with, &comparison) < 0 ||
	    read_span(source, size - sample, size, compare_with, &comparison) < 0)
		return -1;
	return comparison.differs ? fail_changed(source) : 0;
}

static bool is_as_seen(const struct source *source, const struct storage_entry *entry)
{
	return source->place.status.filesize == entry->size &&
	       (!entry->etag || strcmp(entry->etag, source->etag) == 0);
}

struct small_file {
	struct pipeline pipeline;
	struct text handle;
	char handle_bytes[SFTP_LONGEST_HANDLE + 1];
	struct piece {
		struct sftp_reply reply;
		struct text data;
		char bytes[PIPELINE_MOST_DATA + 1];
	} pieces[];
};

static size_t piece_size(uint64_t file_size, size_t index)
{
	return MIN(file_size - index * PIPELINE_MOST_DATA, PIPELINE_MOST_DATA);
}

// Returns whether the file is open, with no link in the way. Its handle may be set even if not.
static bool open_small(const struct source *source, struct small_file *file)
{
	char buffer[PATH_MAX];
	struct text real = TEXT_OVER(buffer);
	struct sftp_reply opened = { .string = &file->handle }, found = { .string = &real };
	struct text *request = pipeline_begin(&file->pipeline, SFTP_OPEN, &opened);

	file->handle = TEXT_OVER(file->handle_bytes);
	packet_add_string(request, source->place.path);
	packet_add_number(request, LIBSSH2_FXF_READ);
	pipeline_add_status(request, &(LIBSSH2_SFTP_ATTRIBUTES){ 0 });
	pipeline_send(&file->pipeline);
	pipeline_ask(&file->pipeline, SFTP_REALPATH, source->place.path, &found);
	return pipeline_wait(&file->pipeline) == 0 && file->handle.length > 0 &&
	       strcmp(buffer, source->place.path) == 0;
}

// Returns whether it has all the pieces, of the version that was found.
static bool read_small(const struct source *source, struct small_file *file, size_t count)
{
	uint64_t size = source->place.status.filesize;
	bool is_open = open_small(source, file);
	struct sftp_reply after = { 0 };
	char etag[SFTP_ETAG_SIZE];

	for (size_t i = 0; i < count && is_open; i++) {
		struct piece *piece = &file->pieces[i];
		struct text *request = pipeline_begin(&file->pipeline, SFTP_READ, &piece->reply);

		piece->data = TEXT_OVER(piece->bytes);
		piece->reply.string = &piece->data;
		packet_add_bytes(request, file->handle.bytes, file->handle.length);
		packet_add_number(request, 0); // the offset's upper half
		packet_add_number(request, i * PIPELINE_MOST_DATA);
		packet_add_number(request, piece_size(size, i));
		pipeline_send(&file->pipeline);
	}
	if (file->handle.length > 0) {
		pipeline_ask_handle(&file->pipeline, SFTP_FSTAT, &file->handle, &after);
		pipeline_ask_handle(&file->pipeline, SFTP_CLOSE, &file->handle, &after);
	}
	if (pipeline_wait(&file->pipeline) < 0 || !is_open || after.refusal)
		return false;
	for (size_t i = 0; i < count; i++)
		if (file->pieces[i].data.length != piece_size(size, i))
			return false;
	sftp_etag(&after.status, etag);
	return strcmp(etag, source->etag) == 0;
}

// Fast path: two round trips, where libssh2 takes seven. Returns 1 if it has the file, or 0 to
// leave any refusal, short read or change to the usual way.
static int download_small(struct source *source, const struct storage_entry *entry, int fd)
{
	struct ssh_task *task = source->task;
	size_t count = howmany(entry->size, PIPELINE_MOST_DATA);
	struct small_file *file;
	int result;

	if (count > MOST_PIECES || !is_as_seen(source, entry))
		return 0;
	if (!(file = calloc(1, sizeof(*file) + count * sizeof(struct piece))))
		return fault_errno(task->fault, "cannot read a file");
	file->pipeline.task = task;
	result = read_small(source, file, count);
	for (size_t i = 0; i < count && result > 0; i++) {
		const struct text *data = &file->pieces[i].data;

		if (file_write(fd, data->bytes, data->length, i * PIPELINE_MOST_DATA, task->fault) <
		    0)
			result = -1;
		ssh_count(task, (int64_t)data->length);
	}
	free(file);
	return task->client->broken ? -1 : result;
}

static int download_opened(struct source *source, const struct storage_entry *entry, int fd)
{
	uint64_t size = source->place.status.filesize,
		 may_grow_to = source->task->retry.call.may_grow_to;
	char etag[SFTP_ETAG_SIZE];

	if (!is_as_seen(source, entry) && (!may_grow_to || size > may_grow_to))
		return fail_changed(source);
	if (read_span(source, 0, size, write_out, &fd) < 0 || refresh(source, etag) < 0)
		return -1;
	if (strcmp(etag, source->etag) == 0)
		return 0;
	return may_grow_to ? require_appended(source, size, fd) : fail_changed(source);
}

static int download(struct source *source, const struct storage_entry *entry, int fd)
{
	int result;

	// An earlier attempt may have written more.
	if (source->task->retry.call.may_grow_to && ftruncate(fd, 0) < 0)
		return fault_errno(source->task->fault, "cannot write the local file");
	if ((result = download_small(source, entry, fd)) != 0)
		return result < 0 ? -1 : 0;
	return open_source(source) < 0 ? -1 : download_opened(source, entry, fd);
}

int ssh_download(struct storage *storage, const struct storage_call *call,
		 const struct storage_entry *entry, int fd)
{
	struct source source;
	struct ssh_task task;
	int result;

	ssh_begin(&task, storage, call);
	do {
		if ((result = find_source(&task, entry->path, &source)) == 0)
			result = download(&source, entry, fd);
		close_source(&source);
	} while (ssh_again(&task, result));
	return ssh_finish(&task, result);
}

struct excerpt {
	struct ssh_range *range;
	uint64_t start, end;
	EVP_MD_CTX *sha256;
};

static int fail_to_hash(struct ssh_task *task)
{
	return fault_set(task->fault, FAULT_IO_ERROR, "OpenSSL cannot compute a SHA-256");
}

static int copy_excerpt(struct ssh_task *task, void *context, uint64_t offset, const char *bytes,
			size_t size)
{
	struct excerpt *excerpt = context;
	uint64_t from = offset > excerpt->start ? offset : excerpt->start;
	uint64_t to = offset + size < excerpt->end ? offset + size : excerpt->end;

	if (from < to)
		memcpy(excerpt->range->bytes + (from - excerpt->start), bytes + (from - offset),
		       to - from);
	if (excerpt->sha256 && !EVP_DigestUpdate(excerpt->sha256, bytes, size))
		return fail_to_hash(task);
	return 0;
}

static int read_and_hash(struct source *source, struct excerpt *excerpt)
{
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned size;

	if (!excerpt->sha256 || !EVP_DigestInit_ex(excerpt->sha256, EVP_sha256(), NULL))
		return fail_to_hash(source->task);
	if (read_span(source, 0, excerpt->range->file_size, copy_excerpt, excerpt) < 0)
		return -1;
	if (!EVP_DigestFinal_ex(excerpt->sha256, digest, &size))
		return fail_to_hash(source->task);
	text_hex(excerpt->range->sha256, digest, size);
	return 0;
}

// A log that grows meanwhile is read as far as it went when it was opened.
static int read_range(struct source *source, struct ssh_range *range)
{
	uint64_t size = range->file_size = source->place.status.filesize;
	struct excerpt excerpt = { range, .start = range->offset < size ? range->offset : size };
	int result;

	range->length = size - excerpt.start < range->most ? size - excerpt.start : range->most;
	excerpt.end = excerpt.start + range->length;
	if (!range->sha256)
		return read_span(source, excerpt.start, excerpt.end, copy_excerpt, &excerpt);
	excerpt.sha256 = EVP_MD_CTX_new();
	result = read_and_hash(source, &excerpt);
	EVP_MD_CTX_free(excerpt.sha256);
	return result;
}

int ssh_read(struct storage *storage, const struct storage_call *call, const char *path,
	     struct ssh_range *range)
{
	struct source source;
	struct ssh_task task;
	int result;

	ssh_begin(&task, storage, call);
	do {
		if ((result = find_source(&task, path, &source)) == 0 &&
		    (result = open_source(&source)) == 0)
			result = read_range(&source, range);
		close_source(&source);
	} while (ssh_again(&task, result));
	return ssh_finish(&task, result);
}
