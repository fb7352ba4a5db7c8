// SPDX-License-Identifier: MIT
// The bytes go to a temporary name, and get their own only once the server has them all.
#include "backends/file.h"
#include "backends/ftp/exchange.h"
#include "backends/ftp/lookup.h"
#include "backends/ftp/operations.h"
#include "backends/ftp/rename.h"
#include "common/path.h"
#include "common/shown.h"

#include <inttypes.h>
#include <sys/param.h>

struct upload {
	struct ftp_task *task;
	const char *path;
	int fd;
	int64_t version;
	uint64_t size;
	uint64_t sent;
	unsigned mode;                      // of the file that is replaced, or 0
	char temporary[FTP_TEMPORARY_SIZE]; // empty while there can be none
};

static ssize_t give_bytes(char *bytes, size_t size, void *context)
{
	struct upload *upload = context;
	size_t wanted = MIN(size, upload->size - upload->sent);

	if (file_read(upload->fd, bytes, wanted, upload->sent, upload->task->retry.call.fault) < 0)
		return -1;
	upload->sent += wanted;
	upload->task->retry.moved += (int64_t)wanted;
	return (ssize_t)wanted;
}

// False if it may still be there.
static bool discard(struct upload *upload)
{
	struct fault fault = { 0 };
	struct ftp_task cleanup = ftp_cleanup_task(upload->task, &fault);
	struct ftp_reply reply;
	uint64_t size;

	return !upload->temporary[0] ||
	       (ftp_command(&cleanup, "DELE", upload->temporary, &reply) == 0 &&
		(!ftp_refused(&reply) || ftp_ask_size(&cleanup, upload->temporary, &size) == 0));
}

static int verify(struct upload *upload)
{
	struct ftp_task *task = upload->task;
	struct ftp_item item = { 0 };
	int known = ftp_ask_size(task, upload->temporary, &item.size);

	if (known < 0)
		return -1;
	if (!known && ftp_look(task, upload->temporary, &item) < 0)
		return ftp_fail(task,
				ftp_failed_with(task, FAULT_NOT_FOUND)
					? FAULT_REMOTE_ERROR
					: task->retry.call.fault->code,
				"cannot check what the server has stored: %s",
				task->retry.call.fault->message);
	if (item.size == upload->size)
		return 0;
	ftp_fail(task, FAULT_HASH_MISMATCH,
		 "the server has stored %" PRIu64 " bytes of %" PRIu64 "; check its free space",
		 item.size, upload->size);
	task->transient = true;
	return -1;
}

// The server may still be writing to the last attempt's file, so that is replaced if it can be.
static int attempt(struct upload *upload)
{
	struct ftp_task *task = upload->task;
	struct ftp_request request = { .path = upload->temporary,
				       .source = give_bytes,
				       .context = upload };
	struct ftp_reply reply;
	int result;

	task->retry.moved -= (int64_t)upload->sent;
	upload->sent = 0;
	if (discard(upload) &&
	    ftp_name_temporary(task, upload->path, "part", upload->temporary) < 0)
		return -1;
	result = ftp_attempt(task, &request, &reply);
	ftp_note_change(task);
	if (result < 0)
		return -1;
	return ftp_refused(&reply) ? ftp_fail_refused(task, "store a file there", &reply)
				   : verify(upload);
}

// A private file stays private and a script runs, if the server has the command.
static int pass_on_mode(struct upload *upload)
{
	struct ftp_reply reply;
	char verb[32];

	snprintf(verb, sizeof(verb), "SITE CHMOD %03o", upload->mode);
	return upload->mode ? ftp_command(upload->task, verb, upload->temporary, &reply) : 0;
}

static int deliver(struct upload *upload, enum storage_write write)
{
	struct ftp_task *task = upload->task;
	struct retry_count retries = { 0 };
	struct ftp_item old;
	int replaces;

	if (ftp_check_new_name(task, upload->path) < 0)
		return -1;
	if (!*path_name(upload->path))
		return ftp_fail(task, FAULT_IS_A_DIRECTORY, "it is a directory; name a file in it");
	if (ftp_reach(task, upload->path, FTP_MAKE_IF_MISSING) < 0 ||
	    (replaces = ftp_check_target(task, upload->path, write, &old)) < 0)
		return -1;
	upload->mode = replaces && old.kind == FTP_FILE ? old.mode : 0;
	while (attempt(upload) < 0)
		if (!ftp_back_off(task, &retries))
			return -1;
	if (file_check_version(upload->fd, upload->version, task->retry.call.fault) < 0 ||
	    pass_on_mode(upload) < 0)
		return -1;
	return ftp_move(task, upload->temporary, upload->path, write);
}

int ftp_upload(struct storage *storage, const struct storage_call *call, const char *path, int fd,
	       uint64_t size, const struct storage_metadata *metadata, enum storage_write write)
{
	struct ftp_task task = ftp_task(storage, call);
	struct upload upload = { &task, path, fd, file_version(fd), .size = size };
	int result;

	(void)metadata;
	// Until the rename, only a temporary file is written.
	if (call->outcome)
		call->outcome->untouched = true;
	result = deliver(&upload, write);
	retry_report(&task.retry);
	if (result < 0 && !discard(&upload))
		ftp_fail(&task, call->fault->code, "%s (%s may be left on the server)",
			 call->fault->message, shown(upload.temporary));
	return retry_finish(&task.retry, result);
}
