// SPDX-License-Identifier: MIT
// FTP has no checksum and no version, so a download is verified by its size and the server's last
// word. A retry starts over: resuming could join the halves of two files.
#include "backends/file.h"
#include "backends/ftp/exchange.h"
#include "backends/ftp/lookup.h"
#include "backends/ftp/operations.h"

struct download {
	struct ftp_task *task;
	const struct storage_entry *entry;
	struct file_writer file;
};

static int fail_changed(struct ftp_task *task)
{
	return ftp_fail(task, FAULT_CHANGED, "it has changed since it was looked at; try again");
}

static int take_bytes(const char *bytes, size_t length, void *context)
{
	struct download *download = context;
	struct retry *retry = &download->task->retry;

	if (length > download->entry->size - download->file.offset)
		return fail_changed(download->task);
	retry->moved += (int64_t)length;
	return file_writer_add(&download->file, bytes, length, retry->call.fault);
}

static int attempt(struct download *download)
{
	struct ftp_task *task = download->task;
	const struct storage_entry *entry = download->entry;
	struct ftp_request request = { .path = entry->path,
				       .sink = take_bytes,
				       .context = download };
	struct ftp_reply reply;
	struct ftp_item item;
	int result;

	task->retry.moved -= (int64_t)download->file.offset;
	download->file.offset = 0;
	result = ftp_attempt(task, &request, &reply);
	if (file_writer_flush(&download->file, task->retry.call.fault) < 0 || result < 0)
		return -1;
	if (!ftp_refused(&reply) && download->file.offset == entry->size)
		return 0;
	ftp_note_change(task);
	if (ftp_look(task, entry->path, &item) < 0)
		return -1;
	if (item.kind != FTP_FILE || item.size != entry->size)
		return fail_changed(task);
	if (ftp_refused(&reply))
		return ftp_fail_refused(task, "send it", &reply);
	ftp_fail(task, FAULT_HASH_MISMATCH, "the server sent only part of it; try again");
	task->transient = true;
	return -1;
}

int ftp_download(struct storage *storage, const struct storage_call *call,
		 const struct storage_entry *entry, int fd)
{
	struct ftp_task task = ftp_task(storage, call);
	struct download download = { .task = &task, .entry = entry, .file.fd = fd };
	struct retry_count retries = { 0 };
	struct ftp_item item;
	int result;

	// It may have become a link while the request waited for approval.
	if (ftp_check_path(&task, entry->path, FTP_IN_TRANSFERS) < 0 ||
	    ftp_look(&task, entry->path, &item) < 0)
		return -1;
	if (item.kind == FTP_LINK)
		return ftp_fail(&task, FAULT_DENIED,
				"it is a link, which may lead outside the policy; "
				"name its target instead");
	if (item.kind != FTP_FILE || item.size != entry->size)
		return fail_changed(&task);
	if (file_reserve(fd, entry->size, call->fault) < 0)
		return -1;
	do
		result = attempt(&download);
	while (result < 0 && ftp_back_off(&task, &retries));
	retry_report(&task.retry);
	return retry_finish(&task.retry, result);
}
