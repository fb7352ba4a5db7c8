// SPDX-License-Identifier: MIT
// The bytes go to a hidden file beside the target, which takes its name only when it is whole. A
// small file costs four round trips: to locate, to open, to write and close, and to rename.
#include "backends/file.h"
#include "backends/ssh/pipeline.h"
#include "backends/ssh/sftp.h"
#include "backends/ssh/transfer.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/sys.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

struct upload {
	struct ssh_task *task;
	int fd;
	int64_t version;
	uint64_t size;
	const struct storage_metadata *metadata;
	struct sftp_place place;
	size_t first_made;        // the length of the highest directory that was made for it, or 0
	char temporary[PATH_MAX]; // empty until it may exist
	struct text handle;       // empty until it is open
	char handle_bytes[SFTP_LONGEST_HANDLE + 1];
	struct sftp_reply file; // its status, and the first refusal
	bool renaming;
	struct pipeline pipeline;
};

static int await_replies(struct upload *upload)
{
	if (pipeline_wait(&upload->pipeline) < 0)
		return -1;
	return upload->file.refusal
		       ? sftp_fail(upload->task, upload->file.refusal, "write", upload->place.asked)
		       : 0;
}

static struct text *begin_on_handle(struct upload *upload, enum sftp_request type,
				    struct sftp_reply *reply)
{
	struct text *request = pipeline_begin(&upload->pipeline, type, reply);

	if (type == SFTP_EXTENDED)
		packet_add_string(request, "fsync@openssh.com");
	packet_add_bytes(request, upload->handle.bytes, upload->handle.length);
	return request;
}

static void ask_on_handle(struct upload *upload, enum sftp_request type, struct sftp_reply *reply)
{
	begin_on_handle(upload, type, reply);
	pipeline_send(&upload->pipeline);
}

static void set_status(struct upload *upload, const LIBSSH2_SFTP_ATTRIBUTES *status,
		       struct sftp_reply *reply)
{
	pipeline_add_status(begin_on_handle(upload, SFTP_FSETSTAT, reply), status);
	pipeline_send(&upload->pipeline);
}

static bool get_number(const struct upload *upload, const char *name, unsigned base,
		       uint64_t *number)
{
	const char *value = upload->metadata ? storage_metadata_get(upload->metadata, name) : NULL;

	return value && text_to_number(value, base, number);
}

static int name_temporary(struct upload *upload)
{
	const struct sftp_place *place = &upload->place;
	uint64_t random;

	if (getrandom(&random, sizeof(random), 0) < 0)
		return fault_errno(upload->task->fault, "cannot name a temporary file");
	if (snprintf(upload->temporary, PATH_MAX, "%.*s.belay-%016" PRIx64,
		     (int)(path_name(place->path) - place->path), place->path, random) < PATH_MAX)
		return 0;
	upload->temporary[0] = '\0';
	return sftp_fail(upload->task, LIBSSH2_FX_BAD_MESSAGE, "write", place->asked);
}

static int open_temporary(struct upload *upload)
{
	LIBSSH2_SFTP_ATTRIBUTES status = { .flags = LIBSSH2_SFTP_ATTR_PERMISSIONS };
	char buffer[PATH_MAX];
	struct text real = TEXT_OVER(buffer), *request;
	struct sftp_reply found = { .string = &real };
	struct stat source;

	if (fstat(upload->fd, &source) < 0)
		return fault_errno(upload->task->fault, "cannot read the file to send");
	if (name_temporary(upload) < 0)
		return -1;
	// What replaces a private file must never be readable. A new one is left to the umask.
	status.permissions = upload->place.exists ? 0600 : (source.st_mode & ACCESSPERMS) | S_IWUSR;
	upload->handle = TEXT_OVER(upload->handle_bytes);
	upload->file.string = &upload->handle;
	request = pipeline_begin(&upload->pipeline, SFTP_OPEN, &upload->file);
	packet_add_string(request, upload->temporary);
	packet_add_number(request, LIBSSH2_FXF_WRITE | LIBSSH2_FXF_CREAT | LIBSSH2_FXF_EXCL);
	pipeline_add_status(request, &status);
	pipeline_send(&upload->pipeline);
	pipeline_ask(&upload->pipeline, SFTP_REALPATH, upload->temporary, &found);
	if (await_replies(upload) < 0)
		return -1;
	return sftp_require_same_path(upload->task, &upload->place, upload->temporary, buffer);
}

// A file that was only appended to has grown, and still begins with what was sent.
static int check_source(const struct upload *upload, uint64_t sent_sum)
{
	struct ssh_task *task = upload->task;
	char bytes[PIPELINE_MOST_DATA];
	struct stat status;
	uint64_t sum = 0;

	if (file_version(upload->fd) == upload->version)
		return 0;
	if (task->retry.call.may_grow_to && fstat(upload->fd, &status) == 0 &&
	    (uint64_t)status.st_size > upload->size) {
		for (uint64_t done = 0; done < upload->size; done += sizeof(bytes)) {
			size_t size = MIN(upload->size - done, sizeof(bytes));

			if (ssh_check(task) < 0 ||
			    file_read(upload->fd, bytes, size, done, task->fault) < 0)
				return -1;
			sum = XXH3_64bits_withSeed(bytes, size, sum);
		}
		// The server has had no reason to speak meanwhile.
		task->last_activity = sys_uptime();
		if (sum == sent_sum)
			return 0;
	}
	return file_check_version(upload->fd, upload->version, task->fault);
}

// Leaves the last replies to be waited for.
static int send_bytes(struct upload *upload)
{
	struct ssh_task *task = upload->task;
	char bytes[PIPELINE_MOST_DATA];
	uint64_t sum = 0;

	for (uint64_t done = 0; done < upload->size;) {
		size_t size = MIN(upload->size - done, sizeof(bytes));
		struct text *request;

		if (task->client->broken || upload->file.refusal)
			return await_replies(upload);
		if (ssh_check(task) < 0 ||
		    file_read(upload->fd, bytes, size, done, task->fault) < 0)
			return -1;
		request = begin_on_handle(upload, SFTP_WRITE, &upload->file);
		packet_add_number(request, (uint32_t)(done >> 32));
		packet_add_number(request, (uint32_t)done);
		packet_add_bytes(request, bytes, size);
		pipeline_send(&upload->pipeline);
		ssh_count(task, (int64_t)size);
		sum = XXH3_64bits_withSeed(bytes, size, sum);
		done += size;
	}
	return check_source(upload, sum);
}

// Gives it the old file's owner and group, as far as the account may. Returns whether both are
// kept.
static bool keep_owners(struct upload *upload)
{
	const LIBSSH2_SFTP_ATTRIBUTES *old = &upload->place.status;
	LIBSSH2_SFTP_ATTRIBUTES owners = { LIBSSH2_SFTP_ATTR_UIDGID, .uid = old->uid,
					   .gid = old->gid };
	struct sftp_reply now = { 0 }, both = { 0 }, group = { 0 };

	ask_on_handle(upload, SFTP_FSTAT, &now);
	if (pipeline_wait(&upload->pipeline) < 0 ||
	    !(old->flags & now.status.flags & LIBSSH2_SFTP_ATTR_UIDGID) ||
	    (old->uid == now.status.uid && old->gid == now.status.gid))
		return true;
	set_status(upload, &owners, &both);
	if (pipeline_wait(&upload->pipeline) < 0 || !both.refusal)
		return true;
	owners.uid = now.status.uid;
	set_status(upload, &owners, &group);
	pipeline_wait(&upload->pipeline);
	return false;
}

static void set_mode_and_time(struct upload *upload)
{
	LIBSSH2_SFTP_ATTRIBUTES status = { 0 };
	uint64_t mode = upload->place.status.permissions, mtime;

	if (get_number(upload, "mode", 8, &mode) || upload->place.exists) {
		status.flags |= LIBSSH2_SFTP_ATTR_PERMISSIONS;
		status.permissions = mode & ALLPERMS;
	}
	// These bits would lend this account's rights, not the old owner's.
	if (!upload->place.exists || !keep_owners(upload))
		status.permissions &= ~(unsigned long)(S_ISUID | S_ISGID);
	if (get_number(upload, "mtime", 10, &mtime)) {
		status.flags |= LIBSSH2_SFTP_ATTR_ACMODTIME;
		status.atime = status.mtime = mtime;
	}
	if (status.flags)
		set_status(upload, &status, &upload->file);
}

static int fill_temporary(struct upload *upload)
{
	struct ssh_task *task = upload->task;
	struct sftp_reply synced = { 0 };
	int result = open_temporary(upload);

	if (result == 0)
		result = send_bytes(upload);
	if (result == 0) {
		set_mode_and_time(upload);
		ask_on_handle(upload, SFTP_FSTAT, &upload->file);
		ask_on_handle(upload, SFTP_EXTENDED, &synced);
	}
	if (upload->handle.length > 0)
		ask_on_handle(upload, SFTP_CLOSE, &upload->file);
	if (result < 0) {
		struct fault cause = *task->fault;

		pipeline_wait(&upload->pipeline);
		*task->fault = cause;
		return -1;
	}
	if (await_replies(upload) < 0)
		return -1;
	if (synced.refusal && synced.refusal != LIBSSH2_FX_OP_UNSUPPORTED)
		return sftp_fail(task, synced.refusal, "write", upload->place.asked);
	if (upload->file.status.filesize != upload->size)
		return fault_set(task->fault, FAULT_REMOTE_ERROR,
				 "%s did not store all of %s; its disk may be full", ssh_name(task),
				 shown(upload->place.asked));
	return 0;
}

// Replaces the target only if it existed when it was located. SFTP's own rename never replaces;
// OpenSSH has an extension that does (see its PROTOCOL file).
static int rename_temporary(struct upload *upload)
{
	const struct sftp_place *to = &upload->place;
	struct sftp_reply reply = { 0 };
	struct text *request =
		pipeline_begin(&upload->pipeline, to->exists ? SFTP_EXTENDED : SFTP_RENAME, &reply);

	if (to->exists)
		packet_add_string(request, "posix-rename@openssh.com");
	packet_add_string(request, upload->temporary);
	packet_add_string(request, to->path);
	pipeline_send(&upload->pipeline);
	if (pipeline_wait(&upload->pipeline) < 0)
		return -1;
	if (!reply.refusal)
		return 0;
	if (!to->exists && sftp_lstat(upload->task, to->asked, to->path, &reply.status) > 0)
		reply.refusal = LIBSSH2_FX_FILE_ALREADY_EXISTS;
	return sftp_fail(upload->task, reply.refusal, to->exists ? "replace" : "create", to->asked);
}

static int check_target(struct upload *upload, enum storage_write write)
{
	const struct sftp_place *place = &upload->place;

	if (text_ends_with(place->asked, "/"))
		return fault_set(upload->task->fault, FAULT_IS_A_DIRECTORY,
				 "%s names a folder; name a file in it", shown(place->asked));
	if (!place->exists)
		return 0;
	if (sftp_require_file(upload->task, place) < 0)
		return -1;
	if (write == STORAGE_CREATE)
		return sftp_fail(upload->task, LIBSSH2_FX_FILE_ALREADY_EXISTS, "create",
				 place->asked);
	return 0;
}

// The caller has kept the file as it was. What was written to it during a long upload is not kept.
static int check_unchanged(struct upload *upload)
{
	const struct sftp_place *place = &upload->place;
	LIBSSH2_SFTP_ATTRIBUTES now;
	int found = place->exists ? sftp_lstat(upload->task, place->asked, place->path, &now) : 0;

	if (found > 0 &&
	    (now.filesize != place->status.filesize || now.mtime != place->status.mtime))
		return fault_set(upload->task->fault, FAULT_CHANGED,
				 "%s changed meanwhile, so it was left; look at it, and try again",
				 shown(place->asked));
	return found < 0 ? -1 : 0;
}

static int attempt(struct upload *upload, const char *path, enum storage_write write)
{
	struct sftp_place *place = &upload->place;
	struct ssh_task *task = upload->task;

	if (sftp_locate_target(task, path, place) < 0 || check_target(upload, write) < 0 ||
	    sftp_make_directories(task, place, path_dir_length(place->path), &upload->first_made) <
		    0 ||
	    fill_temporary(upload) < 0 || check_unchanged(upload) < 0 || ssh_check(task) < 0)
		return -1;
	task->committed = upload->renaming = true;
	return rename_temporary(upload);
}

// rmdir spares one that another request has put something in.
static void remove_directories(struct ssh_task *task, const struct upload *upload)
{
	char directory[PATH_MAX];
	size_t length;

	memcpy(directory, upload->place.path, sizeof(directory));
	while (upload->first_made && (length = path_dir_length(directory)) >= upload->first_made) {
		directory[length] = '\0';
		(void)SSH_AWAIT(task, libssh2_sftp_rmdir(task->client->sftp, directory));
	}
}

// Returns 1 if it removed the temporary file, 0 if there was none, or -1.
static int remove_traces(struct ssh_task *task, const struct upload *upload)
{
	ssize_t result = 0;
	bool absent = true;

	if (sftp_connect(task) < 0)
		return -1;
	if (*upload->temporary) {
		result =
			SSH_AWAIT(task, libssh2_sftp_unlink(task->client->sftp, upload->temporary));
		absent = sftp_refusal(task, result) == LIBSSH2_FX_NO_SUCH_FILE;
	}
	remove_directories(task, upload);
	return absent ? 0 : result == 0 ? 1 : -1;
}

// After a failed attempt. Returns 0 if it turns out that only the answer to the rename was lost.
static int clean_up(struct upload *upload)
{
	struct ssh_task epilogue, *task = upload->task;
	bool in_doubt = upload->renaming && task->client->broken;
	struct fault *fault = task->fault;
	LIBSSH2_SFTP_ATTRIBUTES status;
	bool arrived;
	int removed;

	if (!*upload->temporary && !upload->first_made)
		return -1;
	ssh_begin_epilogue(&epilogue, task);
	removed = remove_traces(&epilogue, upload);
	arrived = in_doubt && removed == 0 &&
		  sftp_lstat(&epilogue, "", upload->place.path, &status) > 0 &&
		  status.filesize == upload->size;
	ssh_end_epilogue(task);
	task->gave_up = false;
	if (removed < 0 && (upload->handle.length > 0 || fault->code == FAULT_NETWORK)) {
		task->committed = true;
		fault_set(fault, fault->code, "%s; %s%s may be left beside it", fault->message,
			  in_doubt ? "the file may have been written, or " : "",
			  *upload->temporary ? path_name(upload->temporary) : "an empty folder");
	}
	return arrived ? 0 : -1;
}

static void describe(const struct upload *upload, struct storage_outcome *outcome)
{
	sftp_note_directories(upload->task, &upload->place, upload->first_made);
	outcome->described = true;
	outcome->mtime = (int64_t)upload->file.status.mtime;
	sftp_etag(&upload->file.status, outcome->etag);
}

int ssh_upload(struct storage *storage, const struct storage_call *call, const char *path, int fd,
	       uint64_t size, const struct storage_metadata *metadata, enum storage_write write)
{
	int64_t version = file_version(fd);
	struct ssh_task task;
	int result;

	ssh_begin(&task, storage, call);
	do {
		struct upload upload = {
			&task, fd, version, size, metadata, .pipeline.task = &task
		};

		if ((result = attempt(&upload, path, write)) < 0)
			result = clean_up(&upload);
		if (result == 0 && call->outcome)
			describe(&upload, call->outcome);
	} while (ssh_again(&task, result));
	return ssh_finish(&task, result);
}
