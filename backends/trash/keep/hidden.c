// SPDX-License-Identifier: MIT
// A file is known by its real path, which finds those made since the run started, and by its
// identity, which finds hard links and bind mounts.
#include "backends/trash/keep/hidden.h"

#include "backends/trash/keep/environment.h"
#include "backends/trash/keep/record.h"
#include "backends/trash/keep/secret-variables.h"
#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/sys.h"

#include <sys/mman.h>

#define LONGEST_SHOWN_PATH 150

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

static enum hidden judge(const struct settings *settings, int fd)
{
	char link[FD_PATH_SIZE], path[PATH_MAX];
	struct statx status;
	bool named, newly_linked;

	if (sys_stat(fd, "", &status) < 0 ||
	    (!S_ISREG(status.stx_mode) && !S_ISSOCK(status.stx_mode)))
		return HIDDEN_NOT;
	if (was_secret_at_start(settings, &status))
		return HIDDEN_SECRET;
	named = sys_readlink(AT_FDCWD, path_of_fd(link, fd), path, sizeof(path)) > 0;
	if (named &&
	    (hidden_covers(settings, path) || is_outside_environment(settings, path, link)))
		return HIDDEN_SECRET;
	newly_linked = status.stx_nlink > 1 && TIME_TO_ID(sys_nanoseconds(status.stx_ctime) +
							  NS_PER_SECOND) >= settings->run;
	if ((!named || newly_linked) && is_secret_now(settings, &status))
		return HIDDEN_SECRET;
	return named && settings->hides && is_in_store(settings, path) ? HIDDEN_STORE : HIDDEN_NOT;
}

enum hidden hidden_judge(const struct settings *settings, int fd)
{
	int saved = errno;
	enum hidden hidden = judge(settings, fd);

	errno = saved;
	return hidden;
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
