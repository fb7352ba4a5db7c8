// SPDX-License-Identifier: MIT
#include "policy/client/local.h"

#include "backends/trash/keep/protect.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
	const char *name;
	int (*answer)(struct local *local, const cJSON *ask, cJSON *reply);
	bool gives_descriptor;
} asks[] = {
	{ "survey", local_survey, false }, { "open", local_open, true },
	{ "probe", local_probe, false },   { "folder", local_make_directory, false },
	{ "create", local_create, true },  { "commit", local_commit, false },
	{ "remove", local_remove, false }, { "finish", local_finish_directory, false },
};

static int lend_stream(struct local *local, const cJSON *ask)
{
	uint64_t number = wire_count(ask, "number");
	int fd = fcntl(number <= STDERR_FILENO ? (int)number : -1, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? fault_errno(&local->fault, "cannot pass on the standard streams") : fd;
}

cJSON *local_answer(struct local *local, const cJSON *ask, int *fd)
{
	cJSON *reply = cJSON_CreateObject();
	int result = fault_set(&local->fault, FAULT_USAGE, "this request names no local file");

	*fd = -1;
	if (local->lends_streams && strcmp(wire_string(ask, "ask"), "stream") == 0)
		result = *fd = lend_stream(local, ask);
	if (local->lends_streams && strcmp(wire_string(ask, "ask"), "ancestry") == 0)
		result = local_compare_commits(ask, reply);
	for (size_t i = 0; i < COUNT_OF(asks) && *local->path; i++) {
		if (strcmp(wire_string(ask, "ask"), asks[i].name) == 0) {
			result = asks[i].answer(local, ask, reply);
			*fd = asks[i].gives_descriptor ? result : -1;
		}
	}
	if (result >= 0)
		return reply;
	cJSON_Delete(reply);
	return wire_from_fault(&local->fault);
}

void local_clear(struct local *local)
{
	local_abandon(local);
	sys_close(local->spool);
}

bool local_is_stream(const struct local *local)
{
	return strcmp(local->path, "-") == 0;
}

bool local_names_descriptor(const struct local *local)
{
	const char *path = local->path;
	uint64_t number;

	return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
	       (text_starts_with(path, "/dev/fd/") &&
		text_to_number(path + strlen("/dev/fd/"), 10, &number));
}

// Goes down through the first `length` bytes of a path. Closes fd.
static int descend(int fd, const char *path, size_t length, int flags,
		   enum missing_directories missing)
{
	for (size_t at = strspn(path, "/"); fd >= 0 && at < length; at += strspn(path + at, "/")) {
		char buffer[NAME_MAX + 2];
		struct text name = TEXT_OVER(buffer);
		int next = -1;

		text_add_bytes(&name, path + at, strcspn(path + at, "/"));
		at += strcspn(path + at, "/");
		errno = EINVAL;
		if (!(flags & O_NOFOLLOW) || strcmp(buffer, "..") != 0)
			next = sys_open(fd, buffer, O_PATH | O_DIRECTORY | flags, 0);
		// libc's mkdirat, so that the guard sees it.
		if (next < 0 && errno == ENOENT && missing == DIRECTORIES_ARE_MADE &&
		    (mkdirat(fd, buffer, ACCESSPERMS) == 0 || errno == EEXIST))
			next = sys_open(fd, buffer, O_PATH | O_DIRECTORY | flags, 0);
		sys_close(fd);
		fd = next;
	}
	return fd;
}

int local_open_holder(struct local *local, const char *name, enum missing_directories missing,
		      const char **last)
{
	const char *path = local->path;
	int fd = sys_open(AT_FDCWD, *path == '/' ? "/" : ".", O_PATH, 0);

	*last = path_name(*name ? name : path);
	fd = descend(fd, path, *name ? strlen(path) : (size_t)(*last - path), 0, missing);
	return *name ? descend(fd, name, (size_t)(*last - name), O_NOFOLLOW, missing) : fd;
}

static bool is_linked_to_own(const struct local *local, int fd)
{
	struct statx status;

	return sys_stat(fd, "", &status) == 0 && S_ISREG(status.stx_mode) && status.stx_nlink > 1 &&
	       protect_has_inode(local->settings, &status);
}

int local_check_own(struct local *local, int fd, const char *name)
{
	char link[FD_PATH_SIZE], buffer[PATH_MAX + NAME_MAX + 2];
	struct text path = TEXT_OVER(buffer);
	ssize_t length = sys_readlink(AT_FDCWD, path_of_fd(link, fd), buffer, PATH_MAX);

	if (length < 0)
		return fault_errno(&local->fault, "cannot find the real path of %s",
				   shown(local->path));
	text_cut(&path, (size_t)length);
	if (*name)
		path_add(&path, name);
	if (!protect_covers(local->settings, buffer) && !is_linked_to_own(local, fd))
		return 0;
	return fault_set(&local->fault, FAULT_DENIED,
			 "%s is one of belay's own files, which are never transferred",
			 shown(buffer));
}

// To be freed. NULL for a descriptor, whose real name differs from one process to the next.
static char *real_path(const struct local *local, enum last_name last)
{
	char *real;

	if (local_is_stream(local) || local_names_descriptor(local) ||
	    strcmp(local->path, "/dev/stdin") == 0)
		return NULL;
	real = last == LAST_IS_FOLLOWED ? resolve(local->path, NULL) : resolve_name(local->path);
	if (!real || !path_within(real, "/proc"))
		return real;
	free(real);
	return NULL;
}

void local_add_path(const struct local *local, enum last_name last, cJSON *reply)
{
	char *real = real_path(local, last), *path;
	bool as_directory =
		text_ends_with(local->path, "/") || path_is_dots(path_name(local->path));

	if (real && asprintf(&path, "%s%s", real, as_directory && real[1] ? "/" : "") >= 0) {
		cJSON_AddStringToObject(reply, "path", path);
		free(path);
	} else {
		cJSON_AddStringToObject(reply, "path", local->path);
	}
	free(real);
}
