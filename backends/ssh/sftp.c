// SPDX-License-Identifier: MIT
#include "backends/ssh/sftp.h"

#include "backends/ssh/login.h"
#include "backends/ssh/pipeline.h"
#include "common/path.h"
#include "common/shown.h"

#include <inttypes.h>

// How many names of a path are asked after at once.
#define MOST_FORESEEN 32

// The replies for a path's first names, which hold until one of them turns out to be a link.
struct forecast {
	struct sftp_reply replies[MOST_FORESEEN];
	size_t count, used;
};

static const struct {
	unsigned long refusal;
	enum fault_code code;
	const char *words;
} meanings[] = {
	{ LIBSSH2_FX_NO_SUCH_FILE, FAULT_NOT_FOUND, "there is no such file or folder" },
	{ LIBSSH2_FX_NO_SUCH_PATH, FAULT_NOT_FOUND, "there is no such file or folder" },
	{ LIBSSH2_FX_NOT_A_DIRECTORY, FAULT_NOT_FOUND, "a file is where a folder should be" },
	{ LIBSSH2_FX_PERMISSION_DENIED, FAULT_PERMISSION, "the account is not allowed to" },
	{ LIBSSH2_FX_WRITE_PROTECT, FAULT_PERMISSION, "the disk is read-only" },
	{ LIBSSH2_FX_FILE_ALREADY_EXISTS, FAULT_EXISTS, "it exists already" },
	{ LIBSSH2_FX_DIR_NOT_EMPTY, FAULT_DIR_NOT_EMPTY, "the folder is not empty" },
	{ LIBSSH2_FX_NO_SPACE_ON_FILESYSTEM, FAULT_NO_SPACE, "the disk is full" },
	{ LIBSSH2_FX_QUOTA_EXCEEDED, FAULT_NO_SPACE, "the account's quota is used up" },
	{ LIBSSH2_FX_BAD_MESSAGE, FAULT_USAGE, "the name is too long or not valid there" },
	{ LIBSSH2_FX_OP_UNSUPPORTED, FAULT_REMOTE_ERROR, "its SFTP server has no way to" },
};

unsigned long sftp_refusal(const struct ssh_task *task, ssize_t result)
{
	if (result != LIBSSH2_ERROR_SFTP_PROTOCOL || task->client->broken)
		return LIBSSH2_FX_OK;
	return libssh2_sftp_last_error(task->client->sftp);
}

int sftp_fail(struct ssh_task *task, unsigned long refusal, const char *action, const char *path)
{
	// All that OpenSSH says of most errors is that they are errors.
	const char *words = "the server gives no reason; its disk may be full or read-only";
	enum fault_code code = FAULT_REMOTE_ERROR;

	if (refusal == LIBSSH2_FX_OK)
		return ssh_lost(task);
	for (size_t i = 0; i < COUNT_OF(meanings); i++)
		if (meanings[i].refusal == refusal) {
			code = meanings[i].code;
			words = meanings[i].words;
		}
	return fault_set(task->fault, code, "cannot %s %s on %s: %s", action,
			 *path ? shown(path) : "the root's folder", ssh_name(task), words);
}

int sftp_check(struct ssh_task *task, ssize_t result, const char *action, const char *path)
{
	return result < 0 ? sftp_fail(task, sftp_refusal(task, result), action, path) : 0;
}

int sftp_connect(struct ssh_task *task)
{
	struct ssh_client *client = task->client;

	if (ssh_connect(task) < 0)
		return -1;
	if (client->sftp || SSH_AWAIT(task, ssh_error_of(task, client->sftp = libssh2_sftp_init(
								       client->session))) == 0)
		return 0;
	if (client->broken)
		return ssh_lost(task);
	client->broken = true;
	return fault_set(task->fault, FAULT_REMOTE_ERROR,
			 "cannot start SFTP on %s; check that it is enabled there, and that the "
			 "account's shell prints nothing as it starts",
			 ssh_name(task));
}

bool sftp_is(const LIBSSH2_SFTP_ATTRIBUTES *status, unsigned long type)
{
	return (status->flags & LIBSSH2_SFTP_ATTR_PERMISSIONS) &&
	       (status->permissions & LIBSSH2_SFTP_S_IFMT) == type;
}

void sftp_etag(const LIBSSH2_SFTP_ATTRIBUTES *status, char etag[SFTP_ETAG_SIZE])
{
	snprintf(etag, SFTP_ETAG_SIZE, "%lx-%" PRIx64, status->mtime, (uint64_t)status->filesize);
}

LIBSSH2_SFTP_HANDLE *sftp_open(struct ssh_task *task, const char *path, unsigned long flags,
			       long mode, int type)
{
	LIBSSH2_SFTP_HANDLE *handle;

	do
		handle = libssh2_sftp_open_ex(task->client->sftp, path, (unsigned)strlen(path),
					      flags, mode, type);
	while (ssh_error_of(task, handle) == LIBSSH2_ERROR_EAGAIN && ssh_wait(task));
	return handle;
}

static int judge_lstat(struct ssh_task *task, const char *asked, unsigned long refusal)
{
	if (refusal == LIBSSH2_FX_NO_SUCH_FILE || refusal == LIBSSH2_FX_NO_SUCH_PATH)
		return 0;
	return refusal ? sftp_fail(task, refusal, "look at", asked) : 1;
}

int sftp_lstat(struct ssh_task *task, const char *asked, const char *path,
	       LIBSSH2_SFTP_ATTRIBUTES *status)
{
	ssize_t result = SSH_AWAIT(task, libssh2_sftp_lstat(task->client->sftp, path, status));
	unsigned long refusal = sftp_refusal(task, result);

	return result < 0 && !refusal ? ssh_lost(task) : judge_lstat(task, asked, refusal);
}

int sftp_require_file(struct ssh_task *task, const struct sftp_place *place)
{
	if (sftp_is(&place->status, LIBSSH2_SFTP_S_IFREG))
		return 0;
	if (sftp_is(&place->status, LIBSSH2_SFTP_S_IFDIR))
		return fault_set(task->fault, FAULT_IS_A_DIRECTORY,
				 "%s on %s is a folder; name a file in it",
				 *place->asked ? shown(place->asked) : "the root", ssh_name(task));
	return fault_set(task->fault, FAULT_USAGE,
			 "%s on %s is a pipe, a socket or a device; name a regular file",
			 shown(place->asked), ssh_name(task));
}

static ssize_t ask_real_path(struct ssh_task *task, const char *path, char real[PATH_MAX])
{
	return SSH_AWAIT(task, libssh2_sftp_realpath(task->client->sftp, path, real, PATH_MAX));
}

// The same words whatever is out there, so that they tell nothing of it.
static int fail_outside(struct ssh_task *task, const char *asked)
{
	return fault_set(task->fault, FAULT_DENIED,
			 "%s on %s goes through a link that leads outside the root, or nowhere; "
			 "only what is inside can be reached",
			 shown(asked), ssh_name(task));
}

// A server on Windows takes a backslash for a slash.
static bool has_dot_dot(const char *path)
{
	while (*path) {
		size_t length = strcspn(path, "/\\");

		if (length == 2 && strncmp(path, "..", 2) == 0)
			return true;
		path += length + (path[length] != '\0');
	}
	return false;
}

// Adds the next name of *path to `whole`, and moves past it. False at the end.
static bool add_next_name(const char **path, struct text *whole)
{
	while (**path) {
		const char *name = *path;
		size_t length = strcspn(name, "/");

		*path += length + (name[length] != '\0');
		if (length > 1 || (length == 1 && *name != '.')) {
			path_add(whole, "");
			text_add_bytes(whole, name, length);
			return true;
		}
	}
	return false;
}

// Finds the root's real path, and in the same round trip asks after each name of `path`.
static int find_root(struct ssh_task *task, const char *path, struct text *root,
		     LIBSSH2_SFTP_ATTRIBUTES *status, struct forecast *forecast)
{
	const char *configured = task->client->access->root;
	struct sftp_reply real = { .string = root }, directory = { 0 };
	struct pipeline pipeline = { .task = task };
	char buffer[PATH_MAX];
	struct text guess = TEXT_OVER(buffer);

	if (!configured)
		return fault_set(task->fault, FAULT_DENIED,
				 "files on %s can be reached only under a root", ssh_name(task));
	if (sftp_connect(task) < 0)
		return -1;
	pipeline_ask(&pipeline, SFTP_REALPATH, configured, &real);
	pipeline_ask(&pipeline, SFTP_STAT, configured, &directory);
	text_add(&guess, configured);
	while (forecast->count < MOST_FORESEEN && add_next_name(&path, &guess) && !guess.overflowed)
		pipeline_ask(&pipeline, SFTP_LSTAT, buffer, &forecast->replies[forecast->count++]);
	if (pipeline_wait(&pipeline) < 0)
		return -1;
	if (real.refusal)
		return sftp_fail(task, real.refusal, "find", "");
	if (judge_lstat(task, "", directory.refusal) < 0)
		return -1;
	*status = directory.status;
	if (*root->bytes != '/' || !sftp_is(status, LIBSSH2_SFTP_S_IFDIR))
		return fault_set(task->fault, FAULT_NOT_FOUND,
				 "the root is not a folder on %s; check its path in belay.ini",
				 ssh_name(task));
	return 0;
}

static int follow_link(struct ssh_task *task, const char *root, struct sftp_place *place,
		       struct text *path)
{
	char real[PATH_MAX];
	ssize_t result = ask_real_path(task, place->path, real);
	int found;

	if (result < 0 && !sftp_refusal(task, result))
		return ssh_lost(task);
	if (result < 0 || real[0] != '/' || has_dot_dot(real) || !path_within(real, root))
		return fail_outside(task, place->asked);
	if ((found = sftp_lstat(task, place->asked, real, &place->status)) < 0)
		return -1;
	if (!found || sftp_is(&place->status, LIBSSH2_SFTP_S_IFLNK))
		return fail_outside(task, place->asked);
	place->through_link = true;
	text_cut(path, 0);
	text_add(path, real);
	return 0;
}

// Looks at the name that has just been added to the path.
static int step(struct ssh_task *task, const char *root, struct sftp_place *place,
		struct text *path, struct forecast *forecast)
{
	LIBSSH2_SFTP_ATTRIBUTES status;
	int found;

	if (!sftp_is(&place->status, LIBSSH2_SFTP_S_IFDIR))
		return sftp_fail(task, LIBSSH2_FX_NOT_A_DIRECTORY, "reach", place->asked);
	if (!place->through_link && forecast->used < forecast->count) {
		const struct sftp_reply *reply = &forecast->replies[forecast->used++];

		found = judge_lstat(task, place->asked, reply->refusal);
		status = reply->status;
	} else {
		found = sftp_lstat(task, place->asked, place->path, &status);
	}
	if (found <= 0) {
		place->exists = false;
		return found;
	}
	place->status = status;
	if (sftp_is(&status, LIBSSH2_SFTP_S_IFLNK) && follow_link(task, root, place, path) < 0)
		return -1;
	place->real_length = path->length;
	return 0;
}

// Name by name, since servers disagree on the real path of what does not exist.
int sftp_locate(struct ssh_task *task, const char *path, struct sftp_place *place)
{
	struct forecast forecast = { 0 };
	char root[PATH_MAX];
	struct text whole = TEXT_OVER(root);

	*place = (struct sftp_place){ .asked = path, .exists = true };
	if (path[0] == '/' || has_dot_dot(path))
		return fault_set(task->fault, FAULT_DENIED,
				 "%s could lead outside the root; write a path from the root "
				 "down, without \"..\"",
				 shown(path));
	if (find_root(task, path, &whole, &place->status, &forecast) < 0)
		return -1;
	whole = TEXT_OVER(place->path);
	text_add(&whole, root);
	place->root_length = place->real_length = whole.length;
	while (add_next_name(&path, &whole)) {
		if (whole.overflowed)
			return sftp_fail(task, LIBSSH2_FX_BAD_MESSAGE, "reach", place->asked);
		if (place->exists && step(task, root, place, &whole, &forecast) < 0)
			return -1;
	}
	if (place->exists && text_ends_with(place->asked, "/") &&
	    !sftp_is(&place->status, LIBSSH2_SFTP_S_IFDIR))
		return sftp_fail(task, LIBSSH2_FX_NOT_A_DIRECTORY, "reach", place->asked);
	return 0;
}

int sftp_find(struct ssh_task *task, const char *path, struct sftp_place *place)
{
	if (sftp_locate(task, path, place) < 0)
		return -1;
	return place->exists ? 0 : sftp_fail(task, LIBSSH2_FX_NO_SUCH_FILE, "find", path);
}

int sftp_locate_target(struct ssh_task *task, const char *path, struct sftp_place *place)
{
	if (sftp_locate(task, path, place) < 0)
		return -1;
	if (place->through_link && task->retry.call.follows_no_links)
		return fault_set(
			task->fault, FAULT_DENIED,
			"%s on %s goes through a link, so another file would be written; copy to where the link leads, or exclude it",
			shown(path), ssh_name(task));
	return 0;
}

void sftp_note_directories(const struct ssh_task *task, const struct sftp_place *place,
			   size_t first_made)
{
	struct storage_outcome *outcome = task->retry.call.outcome;

	// The caller's path lacks the root and the slash after it, and ends in a slash.
	if (outcome && first_made && !place->through_link)
		outcome->first_made = first_made - place->root_length + (place->root_length == 1);
}

int sftp_require_same_path(struct ssh_task *task, const struct sftp_place *place,
			   const char *opened, const char *real)
{
	if (strcmp(real, opened) == 0)
		return 0;
	return fault_set(task->fault, FAULT_CHANGED,
			 "the way to %s on %s changed as it was opened; try again",
			 shown(place->asked), ssh_name(task));
}

int sftp_confirm(struct ssh_task *task, const struct sftp_place *place, const char *opened)
{
	char real[PATH_MAX];

	if (sftp_check(task, ask_real_path(task, opened, real), "find", place->asked) < 0)
		return -1;
	return sftp_require_same_path(task, place, opened, real);
}

int sftp_make_directories(struct ssh_task *task, const struct sftp_place *place, size_t length,
			  size_t *first_made)
{
	char directory[PATH_MAX];

	for (size_t end = place->real_length + 1; end <= length; end++) {
		LIBSSH2_SFTP_ATTRIBUTES status;
		unsigned long refusal;
		ssize_t result;

		if (end < length && place->path[end] != '/')
			continue;
		snprintf(directory, sizeof(directory), "%.*s", (int)end, place->path);
		result = SSH_AWAIT(task, libssh2_sftp_mkdir(task->client->sftp, directory, 0777));
		refusal = sftp_refusal(task, result);
		if (result == 0 && !*first_made)
			*first_made = end;
		// Another request may have made it first.
		if (result < 0 &&
		    (!refusal || sftp_lstat(task, place->asked, directory, &status) <= 0 ||
		     !sftp_is(&status, LIBSSH2_SFTP_S_IFDIR)))
			return sftp_fail(task, refusal, "make a folder for", place->asked);
	}
	return 0;
}
