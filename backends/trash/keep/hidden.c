// SPDX-License-Identifier: MIT
// A file is known by its real path, which finds those made since the run started, and by its
// identity, which finds hard links and bind mounts.
#include "backends/trash/keep/hidden.h"

#include "backends/trash/keep/environment.h"
#include "backends/trash/keep/record.h"
#include "backends/trash/keep/secret-variables.h"
#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <sys/mman.h>

#define LONGEST_SHOWN_PATH 150

struct opening {
	int fd, dirfd;
	const char *path; // NULL if unknown
};

const char *hidden_id(char id[HIDDEN_ID_SIZE], const struct statx *status)
{
	struct text text = text_over(id, HIDDEN_ID_SIZE);
	uint64_t hash = hash_number(hash_number(HASH_START, sys_device(status)), status->stx_ino);

	if (status->stx_mask & STATX_BTIME)
		hash = hash_number(hash, (uint64_t)sys_nanoseconds(status->stx_btime));
	text_add_number(&text, hash, ID_BASE);
	return id;
}

bool hidden_covers(const struct settings *settings, const char *path)
{
	FOR_EACH_LISTED (secret, settings->secrets)
		if (path_within(path, secret))
			return true;
	return false;
}

static bool was_secret_at_start(const struct settings *settings, const struct statx *status)
{
	char id[HIDDEN_ID_SIZE];

	hidden_id(id, status);
	FOR_EACH_LISTED (secret, settings->secret_ids)
		if (strcmp(secret, id) == 0)
			return true;
	return false;
}

static bool is_secret_now(const struct settings *settings, const struct statx *status)
{
	struct statx secret;

	FOR_EACH_LISTED (path, settings->secrets)
		if (sys_stat(AT_FDCWD, path, &secret) == 0 && sys_same_inode(&secret, status))
			return true;
	return false;
}

static bool is_in_store(const struct settings *settings, const char *path)
{
	return path_within(path, settings->root) || store_is_on_path(path) ||
	       (*settings->desktop && path_within(path, settings->desktop));
}

// /proc shows the environment of the shell that started the run, and of the user's other programs.
__attribute__((noinline)) static bool is_outside_environment(const struct settings *settings,
							     const char *path, const char *link)
{
	bool inside = false, secret = false;
	ssize_t length;
	char *bytes;

	if (!*settings->secret_variables || !text_starts_with(path, "/proc/") ||
	    !text_ends_with(path, "/environ"))
		return false;
	bytes = mmap(NULL, LARGEST_ENVIRONMENT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	if (bytes == MAP_FAILED)
		return true;
	length = sys_read_file(AT_FDCWD, link, bytes, LARGEST_ENVIRONMENT);
	for (const char *at = bytes; at < bytes + length; at += strlen(at) + 1) {
		inside |= text_starts_with(at, SETTINGS_VARIABLE "=");
		secret |= secret_variable(settings->secret_variables, at);
	}
	munmap(bytes, LARGEST_ENVIRONMENT);
	return secret && !inside;
}

// Identifies the directory that holds the file, as it is now. 0 if the path ends in a link.
static uint64_t directory_key(const struct opening *opening, const struct statx *file,
			      char spare[PATH_MAX])
{
	struct text directory = text_over(spare, PATH_MAX);
	const char *path = opening->path;
	struct statx status;

	if (!path || sys_stat(opening->dirfd, path, &status) < 0 || !sys_same_inode(&status, file))
		return 0;
	// The trailing slash has a final link followed.
	text_add_bytes(&directory, path, (size_t)(path_name(path) - path));
	if (sys_stat(opening->dirfd, spare, &status) < 0)
		return 0;
	return hash_number(hash_number(hash_number(HASH_START, status.stx_mnt_id), status.stx_ino),
			   (uint64_t)sys_nanoseconds(status.stx_ctime));
}

// Whether a file beside this one, which is not hidden, might be.
static bool has_hidden_neighbours(const struct settings *settings, const char *path)
{
	size_t length = (size_t)(path_name(path) - path);

	FOR_EACH_LISTED (secret, settings->secrets)
		if (strncmp(secret, path, length) == 0 && !strchr(secret + length, '/'))
			return true;
	return text_starts_with(path, "/proc/");
}

// To ask for a real path takes twice as long as the open, so it is done once for a directory.
static enum hidden judge_by_path(const struct settings *settings, const struct opening *opening,
				 const struct statx *status)
{
	static _Atomic uint64_t plain_directories[64];
	char link[FD_PATH_SIZE], path[PATH_MAX];
	uint64_t key = directory_key(opening, status, path);
	_Atomic uint64_t *slot = &plain_directories[key % COUNT_OF(plain_directories)];

	if (key && *slot == key)
		return HIDDEN_NOT;
	if (sys_readlink(AT_FDCWD, path_of_fd(link, opening->fd), path, sizeof(path)) <= 0)
		return is_secret_now(settings, status) ? HIDDEN_SECRET : HIDDEN_NOT;
	if (hidden_covers(settings, path) || is_outside_environment(settings, path, link))
		return HIDDEN_SECRET;
	if (settings->hides && is_in_store(settings, path))
		return HIDDEN_STORE;
	if (key && !has_hidden_neighbours(settings, path))
		*slot = key;
	return HIDDEN_NOT;
}

static enum hidden judge(const struct settings *settings, const struct opening *opening)
{
	struct statx status;
	bool newly_linked;

	if (sys_stat(opening->fd, "", &status) < 0 ||
	    (!S_ISREG(status.stx_mode) && !S_ISSOCK(status.stx_mode)))
		return HIDDEN_NOT;
	newly_linked = status.stx_nlink > 1 && TIME_TO_ID(sys_nanoseconds(status.stx_ctime) +
							  NS_PER_SECOND) >= settings->run;
	if (was_secret_at_start(settings, &status) ||
	    (newly_linked && is_secret_now(settings, &status)))
		return HIDDEN_SECRET;
	return judge_by_path(settings, opening, &status);
}

enum hidden hidden_judge_opened(const struct settings *settings, int fd, int dirfd,
				const char *path)
{
	int saved = errno;
	enum hidden hidden = judge(settings, &(struct opening){ fd, dirfd, path });

	errno = saved;
	return hidden;
}

enum hidden hidden_judge(const struct settings *settings, int fd)
{
	return hidden_judge_opened(settings, fd, AT_FDCWD, NULL);
}

void hidden_explain(struct text *line, enum hidden hidden, const char *path)
{
	text_add(line, "belay: refused to open ");
	text_add_shown(line, path, strnlen(path, LONGEST_SHOWN_PATH));
	if (hidden == HIDDEN_STORE)
		text_add(line, ": the trash may hold old credentials; use `belay show` or "
			       "`belay trash restore`\n");
	else
		text_add(
			line,
			": credentials are hidden inside a run; the s3, fds, ftp, ssh and scp "
			"commands use the keys for you, or the user can `expose` it in belay.ini\n");
}
