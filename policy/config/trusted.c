// SPDX-License-Identifier: MIT
#include "policy/config/trusted.h"

#include "common/shown.h"
#include "common/sys.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/xattr.h>
#include <unistd.h>

#define USUAL_SIZE ((size_t)8192)

// Where each user has a group of the same name, umask 002 is usual and lets no one else in.
static bool is_own_group(uid_t uid, gid_t gid)
{
	char user_strings[8192], group_strings[8192];
	struct passwd user_entry, *user;
	struct group group_entry, *group;

	if (getpwuid_r(uid, &user_entry, user_strings, sizeof(user_strings), &user) == ERANGE ||
	    getgrgid_r(gid, &group_entry, group_strings, sizeof(group_strings), &group) == ERANGE)
		return false;
	// A container may run under ids that have no names.
	if (!user || !group)
		return !user && !group && uid == gid;
	if (user->pw_gid != gid || strcmp(user->pw_name, group->gr_name) != 0)
		return false;
	for (char **member = group->gr_mem; *member; member++)
		if (strcmp(*member, user->pw_name) != 0)
			return false;
	return true;
}

static bool others_can_write(int fd, const struct statx *status)
{
	if (status->stx_mode & S_IWOTH)
		return true;
	if (!(status->stx_mode & S_IWGRP))
		return false;
	// With an access control list, the group's bits stand for everyone that it names.
	return fgetxattr(fd, "system.posix_acl_access", NULL, 0) > 0 ||
	       !is_own_group(status->stx_uid, status->stx_gid);
}

static int check(int fd, enum trust trust, struct problem *problem)
{
	struct statx status;

	if (sys_stat(fd, "", &status) < 0)
		return -1;
	if (S_ISDIR(status.stx_mode))
		return problem_set(problem, "this is a folder; name a file");
	if (!S_ISREG(status.stx_mode))
		return problem_set(problem, "this is a pipe or a device; name a regular file");
	if (trust == TRUST_NOBODY)
		return 0;
	if (status.stx_uid != geteuid() && (status.stx_uid != 0 || trust == TRUST_PRIVATE))
		return problem_set(problem, "another user (uid %u) owns it; use a copy of your own",
				   status.stx_uid);
	if (trust == TRUST_PRIVATE && (status.stx_mode & ALLPERMS & ~(S_IRUSR | S_IWUSR)))
		return problem_set(problem, "its mode is %04o, not 0600; run chmod 600 on it",
				   status.stx_mode & ALLPERMS);
	if (others_can_write(fd, &status))
		return problem_set(problem, "other users can write to it; run chmod go-w on it");
	return 0;
}

static int open_failed(const char *path, enum trust trust, struct problem *problem)
{
	struct statx status;
	int cause = errno;

	if (cause == ELOOP && trust == TRUST_NOBODY)
		return problem_set(problem, "this is a link, which is never followed; use a copy");
	// The caller may take a missing file as a wish for the defaults. A broken link is not one.
	if (cause == ENOENT && *path && sys_stat(AT_FDCWD, path, &status) == 0)
		return problem_set(problem, "this link leads nowhere; mend or remove it");
	problem_set(problem, "%s; check the file's %s", strerror(cause),
		    cause == EACCES ? "permissions" : "name");
	errno = cause;
	return -1;
}

// The gate reads its files for each request, so a small buffer is tried first.
static char *read_whole(int fd, size_t room, size_t limit, size_t *size, struct problem *problem)
{
	char *bytes = malloc(room + 1);
	ssize_t got = -1;

	for (*size = 0; bytes && *size <= room; *size += (size_t)got) {
		got = TEMP_FAILURE_RETRY(pread(fd, bytes + *size, room + 1 - *size, (off_t)*size));
		if (got <= 0)
			break;
	}
	if (got == 0) {
		bytes[*size] = '\0';
		return bytes;
	}
	if (bytes)
		explicit_bzero(bytes, *size);
	free(bytes);
	if (got > 0 && room < limit)
		return read_whole(fd, limit, limit, size, problem);
	if (got > 0)
		problem_set(problem, "it is larger than %s; check that it is the right file",
			    shown_size(limit));
	return NULL;
}

char *trusted_read(const char *path, enum trust trust, size_t limit, size_t *size,
		   struct problem *problem)
{
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | (trust == TRUST_NOBODY ? O_NOFOLLOW : 0);
	int fd = sys_open(AT_FDCWD, path, flags, 0);
	char *bytes = NULL;

	if (fd < 0)
		open_failed(path, trust, problem);
	else if (check(fd, trust, problem) == 0)
		bytes = read_whole(fd, MIN(USUAL_SIZE, limit), limit, size, problem);
	sys_close(fd);
	return bytes;
}
