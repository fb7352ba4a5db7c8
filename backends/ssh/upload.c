// SPDX-License-Identifier: MIT
// The bytes go to a hidden file beside the target, which takes its name only when it is whole.
#include "backends/file.h"
#include "backends/ssh/packet.h"
#include "backends/ssh/sftp.h"
#include "backends/ssh/shell.h"
#include "backends/ssh/transfer.h"
#include "common/path.h"
#include "common/shown.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#define SSH_FXP_STATUS 101
#define SSH_FXP_EXTENDED 200
#define REQUEST_ID UINT32_MAX
// Its type, id and code; words follow.
#define SHORTEST_STATUS 9

// SFTP's own rename never replaces. OpenSSH has an extension that does (its PROTOCOL file, under
// "posix-rename@openssh.com"), which libssh2 lacks before 1.11.1. So that one request is written
// here, on the SFTP channel, while no other is under way.
static int ask_to_replace(struct ssh_task *task, const char *from, const char *to,
			  unsigned long *refusal)
{
	LIBSSH2_CHANNEL *channel = libssh2_sftp_get_channel(task->client->sftp);
	char buffer[2 * PATH_MAX + 64];
	struct text packet = TEXT_OVER(buffer);
	struct packet reply = { (unsigned char *)buffer, sizeof(uint32_t) };
	uint32_t length;

	packet_add_number(&packet, 0);
	text_add_char(&packet, (char)SSH_FXP_EXTENDED);
	packet_add_number(&packet, REQUEST_ID);
	packet_add_string(&packet, "posix-rename@openssh.com");
	packet_add_string(&packet, from);
	packet_add_string(&packet, to);
	packet_set_length(&packet);

	if (ssh_channel_send(task, channel, buffer, packet.length) < 0 ||
	    ssh_channel_receive(task, channel, 0, buffer, sizeof(length)) <= 0)
		return ssh_lost(task);
	length = packet_take_number(&reply);
	reply = (struct packet){ (unsigned char *)buffer + 1, SHORTEST_STATUS - 1 };
	if (length < SHORTEST_STATUS || length > sizeof(buffer) ||
	    ssh_channel_receive(task, channel, 0, buffer, length) <= 0 ||
	    buffer[0] != SSH_FXP_STATUS || packet_take_number(&reply) != REQUEST_ID)
		return ssh_lost(task);
	*refusal = packet_take_number(&reply);
	return 0;
}

// Replaces `to` only if it existed when it was located; otherwise a new one gives EXISTS.
static int sftp_rename(struct ssh_task *task, const char *from, const struct sftp_place *to)
{
	LIBSSH2_SFTP_ATTRIBUTES status;
	unsigned long refusal = LIBSSH2_FX_OK;
	ssize_t result;

	if (to->exists) {
		if (ask_to_replace(task, from, to->path, &refusal) < 0)
			return -1;
		return refusal ? sftp_fail(task, refusal, "replace", to->asked) : 0;
	}
	result = SSH_AWAIT(task,
			   libssh2_sftp_rename_ex(task->client->sftp, from, (unsigned)strlen(from),
						  to->path, (unsigned)strlen(to->path), 0));
	if (result == 0)
		return 0;
	refusal = sftp_refusal(task, result);
	if (refusal && sftp_lstat(task, to->asked, to->path, &status) > 0)
		refusal = LIBSSH2_FX_FILE_ALREADY_EXISTS;
	return sftp_fail(task, refusal, "create", to->asked);
}

struct upload {
	struct ssh_task *task;
	int fd;
	int64_t version;
	uint64_t size;
	struct sftp_place place;
	size_t first_made;        // the length of the highest directory that was made for it, or 0
	char temporary[PATH_MAX]; // empty until it may exist
	LIBSSH2_SFTP_HANDLE *handle;
	bool renaming;
};

static int check(struct upload *upload, ssize_t result)
{
	return sftp_check(upload->task, result, "write", upload->place.asked);
}

static int open_temporary(struct upload *upload)
{
	const unsigned long flags = LIBSSH2_FXF_WRITE | LIBSSH2_FXF_CREAT | LIBSSH2_FXF_EXCL;
	const struct sftp_place *place = &upload->place;
	struct ssh_task *task = upload->task;
	struct stat source;
	uint64_t random;
	long mode;

	if (fstat(upload->fd, &source) < 0)
		return fault_errno(task->fault, "cannot read the file to send");
	// What replaces a private file must never be readable. A new one is left to the umask.
	mode = place->exists ? 0600 : (long)(source.st_mode & ACCESSPERMS) | S_IWUSR;
	if (getrandom(&random, sizeof(random), 0) < 0)
		return fault_errno(task->fault, "cannot name a temporary file");
	if (snprintf(upload->temporary, PATH_MAX, "%.*s.belay-%016" PRIx64,
		     (int)(path_name(place->path) - place->path), place->path,
		     random) >= PATH_MAX) {
		upload->temporary[0] = '\0';
		return sftp_fail(task, LIBSSH2_FX_BAD_MESSAGE, "write", place->asked);
	}
	upload->handle = sftp_open(task, upload->temporary, flags, mode, LIBSSH2_SFTP_OPENFILE);
	if (!upload->handle)
		return check(upload, ssh_error_of(task, NULL));
	return sftp_confirm(task, place, upload->temporary);
}

// libssh2 sends all that it is given, but counts only what the server has confirmed, and must be
// given the rest again. Topping the buffer up at half keeps the line full.
static int send_through(struct upload *upload, char *buffer, size_t room)
{
	struct ssh_task *task = upload->task;
	size_t start = 0, held = 0;

	for (uint64_t done = 0; done < upload->size;) {
		uint64_t unread = upload->size - done - held;
		ssize_t confirmed;

		if (unread > 0 && held <= room / 2) {
			size_t more = unread < room - held ? unread : room - held;

			memmove(buffer, buffer + start, held);
			if (file_read(upload->fd, buffer + held, more, done + held, task->fault) <
			    0)
				return -1;
			start = 0;
			held += more;
		}
		if (ssh_check(task) < 0)
			return -1;
		confirmed =
			SSH_AWAIT(task, libssh2_sftp_write(upload->handle, buffer + start, held));
		if (check(upload, confirmed) < 0)
			return -1;
		if (confirmed == 0 && !ssh_wait(task))
			return ssh_lost(task);
		start += (size_t)confirmed;
		held -= (size_t)confirmed;
		done += (size_t)confirmed;
		ssh_count(task, confirmed);
	}
	return 0;
}

static int send_bytes(struct upload *upload)
{
	size_t room = upload->size < SFTP_BUFFER_SIZE ? upload->size : SFTP_BUFFER_SIZE;
	char *buffer = malloc(room + 1);
	int result = buffer ? send_through(upload, buffer, room)
			    : fault_errno(upload->task->fault, "cannot send a file");

	free(buffer);
	// libssh2 may have stopped in the middle of a request, and would send the next into it.
	if (result < 0) {
		upload->task->client->broken = true;
		return -1;
	}
	return file_check_version(upload->fd, upload->version, upload->task->fault);
}

static ssize_t set_status(struct upload *upload, LIBSSH2_SFTP_ATTRIBUTES status)
{
	return SSH_AWAIT(upload->task, libssh2_sftp_fsetstat(upload->handle, &status));
}

// The owner and the group too, as far as the account may give them.
static int keep_mode(struct upload *upload, const LIBSSH2_SFTP_ATTRIBUTES *now)
{
	const LIBSSH2_SFTP_ATTRIBUTES *old = &upload->place.status;
	LIBSSH2_SFTP_ATTRIBUTES owners = { LIBSSH2_SFTP_ATTR_UIDGID, .uid = old->uid,
					   .gid = old->gid };
	LIBSSH2_SFTP_ATTRIBUTES mode = { LIBSSH2_SFTP_ATTR_PERMISSIONS,
					 .permissions = old->permissions & 07777 };

	if ((old->flags & now->flags & LIBSSH2_SFTP_ATTR_UIDGID) &&
	    (old->uid != now->uid || old->gid != now->gid) && set_status(upload, owners) < 0) {
		owners.uid = now->uid;
		set_status(upload, owners);
		// They would lend this account's rights, not the old owner's.
		mode.permissions &= ~(unsigned long)(S_ISUID | S_ISGID);
	}
	return check(upload, set_status(upload, mode));
}

static int finish_temporary(struct upload *upload)
{
	struct ssh_task *task = upload->task;
	LIBSSH2_SFTP_ATTRIBUTES status;
	ssize_t result;

	if (check(upload, SSH_AWAIT(task, libssh2_sftp_fstat(upload->handle, &status))) < 0)
		return -1;
	if (status.filesize != upload->size)
		return fault_set(task->fault, FAULT_REMOTE_ERROR,
				 "%s did not store all of %s; its disk may be full", ssh_name(task),
				 shown(upload->place.asked));
	if (upload->place.exists && keep_mode(upload, &status) < 0)
		return -1;
	result = SSH_AWAIT(task, libssh2_sftp_fsync(upload->handle));
	return sftp_refusal(task, result) == LIBSSH2_FX_OP_UNSUPPORTED ? 0 : check(upload, result);
}

static int fill_temporary(struct upload *upload)
{
	ssize_t closed = 0;
	int result = -1;

	if (open_temporary(upload) == 0 && send_bytes(upload) == 0)
		result = finish_temporary(upload);
	if (upload->handle)
		closed = SSH_AWAIT(upload->task, libssh2_sftp_close(upload->handle));
	return result < 0 ? -1 : check(upload, closed);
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

	if (sftp_locate(task, path, place) < 0 || check_target(upload, write) < 0 ||
	    sftp_make_directories(task, place, path_dir_length(place->path), &upload->first_made) <
		    0 ||
	    fill_temporary(upload) < 0 || check_unchanged(upload) < 0 || ssh_check(task) < 0)
		return -1;
	task->committed = upload->renaming = true;
	return sftp_rename(task, upload->temporary, place);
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
	if (removed < 0 && (upload->handle || fault->code == FAULT_NETWORK)) {
		task->committed = true;
		fault_set(fault, fault->code, "%s; %s%s may be left beside it", fault->message,
			  in_doubt ? "the file may have been written, or " : "",
			  *upload->temporary ? path_name(upload->temporary) : "an empty folder");
	}
	return arrived ? 0 : -1;
}

int ssh_upload(struct storage *storage, const struct storage_call *call, const char *path, int fd,
	       uint64_t size, const struct storage_metadata *metadata, enum storage_write write)
{
	int64_t version = file_version(fd);
	struct ssh_task task;
	int result;

	(void)metadata;
	ssh_begin(&task, storage, call);
	do {
		struct upload upload = { &task, fd, version, .size = size };

		if ((result = attempt(&upload, path, write)) < 0)
			result = clean_up(&upload);
	} while (ssh_again(&task, result));
	return ssh_finish(&task, result);
}
