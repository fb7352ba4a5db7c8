// SPDX-License-Identifier: MIT
#include "backends/file.h"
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
static int open_source(struct ssh_task *task, const char *path, struct source *source)
{
	struct sftp_place *place = &source->place;

	source->task = task;
	source->handle = NULL;
	// Opening a pipe would hang the server's SFTP process.
	if (sftp_find(task, path, place) < 0 || sftp_require_file(task, place) < 0)
		return -1;
	source->handle = sftp_open(task, place->path, LIBSSH2_FXF_READ, 0, LIBSSH2_SFTP_OPENFILE);
	if (!source->handle)
		return sftp_check(task, ssh_error_of(task, NULL), "read", path);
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

static int download(struct source *source, const struct storage_entry *entry, int fd)
{
	uint64_t size = source->place.status.filesize,
		 may_grow_to = source->task->retry.call.may_grow_to;
	bool is_as_seen =
		size == entry->size && (!entry->etag || strcmp(entry->etag, source->etag) == 0);
	char etag[SFTP_ETAG_SIZE];

	if (!is_as_seen && (!may_grow_to || size > may_grow_to))
		return fail_changed(source);
	// An earlier attempt may have written more.
	if (may_grow_to && ftruncate(fd, 0) < 0)
		return fault_errno(source->task->fault, "cannot write the local file");
	if (read_span(source, 0, size, write_out, &fd) < 0 || refresh(source, etag) < 0)
		return -1;
	if (strcmp(etag, source->etag) == 0)
		return 0;
	return may_grow_to ? require_appended(source, size, fd) : fail_changed(source);
}

int ssh_download(struct storage *storage, const struct storage_call *call,
		 const struct storage_entry *entry, int fd)
{
	struct source source;
	struct ssh_task task;
	int result;

	ssh_begin(&task, storage, call);
	do {
		if ((result = open_source(&task, entry->path, &source)) == 0)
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
		if ((result = open_source(&task, path, &source)) == 0)
			result = read_range(&source, range);
		close_source(&source);
	} while (ssh_again(&task, result));
	return ssh_finish(&task, result);
}
