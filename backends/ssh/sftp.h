// SPDX-License-Identifier: MIT
// Resolves paths under the root, and turns SFTP status codes into faults.
#ifndef BELAY_SSH_SFTP_H
#define BELAY_SSH_SFTP_H

#include "backends/ssh/task.h"

#include <limits.h>

// libssh2 keeps as many requests under way as the buffer that it is given has room for.
#define SFTP_BUFFER_SIZE ((size_t)2 * 1024 * 1024)
#define SFTP_ETAG_SIZE 48

struct sftp_place {
	const char *asked;   // for messages
	char path[PATH_MAX]; // absolute, inside the root, and through no link
	size_t root_length;
	size_t real_length; // of the part of `path` that exists
	bool exists;
	bool through_link;              // `asked` is not the real path
	LIBSSH2_SFTP_ATTRIBUTES status; // of that part
};

// Connects, and starts SFTP.
int sftp_connect(struct ssh_task *task);
// Connects, and resolves `path`, which must outlive the place.
int sftp_locate(struct ssh_task *task, const char *path, struct sftp_place *place);
// The same, and fails unless it exists.
int sftp_find(struct ssh_task *task, const char *path, struct sftp_place *place);
// The same as sftp_locate, but obeys the call's follows_no_links.
int sftp_locate_target(struct ssh_task *task, const char *path, struct sftp_place *place);
// SFTP opens by name alone. After opening `opened`, this checks that no link has come in the way.
int sftp_confirm(struct ssh_task *task, const struct sftp_place *place, const char *opened);
// The same, given the real path of `opened`.
int sftp_require_same_path(struct ssh_task *task, const struct sftp_place *place,
			   const char *opened, const char *real);
// Makes the missing directories among the first `length` bytes of place->path. *first_made is set
// to the length of the first that it makes.
int sftp_make_directories(struct ssh_task *task, const struct sftp_place *place, size_t length,
			  size_t *first_made);
// Puts that into the call's outcome.
void sftp_note_directories(const struct ssh_task *task, const struct sftp_place *place,
			   size_t first_made);

// As libssh2_sftp_open_ex. After NULL, ssh_error_of has the reason.
LIBSSH2_SFTP_HANDLE *sftp_open(struct ssh_task *task, const char *path, unsigned long flags,
			       long mode, int type);
// Returns 1, 0 if nothing is there, or -1.
int sftp_lstat(struct ssh_task *task, const char *asked, const char *path,
	       LIBSSH2_SFTP_ATTRIBUTES *status);
bool sftp_is(const LIBSSH2_SFTP_ATTRIBUTES *status, unsigned long type);
// Fails unless it is a regular file.
int sftp_require_file(struct ssh_task *task, const struct sftp_place *place);
void sftp_etag(const LIBSSH2_SFTP_ATTRIBUTES *status, char etag[SFTP_ETAG_SIZE]);

// The server's status if `result`, of a libssh2 call, is a refusal; else LIBSSH2_FX_OK.
unsigned long sftp_refusal(const struct ssh_task *task, ssize_t result);
// "cannot ACTION PATH", and why. With LIBSSH2_FX_OK, the connection was lost.
int sftp_fail(struct ssh_task *task, unsigned long refusal, const char *action, const char *path);
// Returns 0 unless `result` is negative, and then fails.
int sftp_check(struct ssh_task *task, ssize_t result, const char *action, const char *path);

#endif
