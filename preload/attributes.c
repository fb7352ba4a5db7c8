// SPDX-License-Identifier: MIT
// The hooks that change a file's mode, owner, times or extended attributes.
#include "common/path.h"
#include "common/sys.h"
#include "preload/files.h"
#include "preload/next.h"

#include <errno.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#define MICROSECONDS 1000000

// No system call on older kernels refuses to follow a link, so this goes by way of a descriptor.
static int chmod_unfollowed(int dirfd, const char *path, mode_t mode)
{
	int fd = sys_open(dirfd, path, O_PATH | O_NOFOLLOW, 0), result = -1;
	char link[FD_PATH_SIZE];
	struct statx status = { 0 };

	if (fd >= 0 && sys_stat(fd, "", &status) == 0 && !S_ISLNK(status.stx_mode))
		result = FILES_SYSCALL(fchmodat, AT_FDCWD, (long)path_of_fd(link, fd), mode);
	if (fd >= 0 && result < 0 && (S_ISLNK(status.stx_mode) || errno == ENOENT))
		errno = EOPNOTSUPP;
	sys_close(fd);
	return result;
}

static int change_mode(int dirfd, const char *path, mode_t mode, int flags)
{
	if (flags == 0)
		return FILES_SYSCALL(fchmodat, dirfd, (long)path, mode);
	return flags == AT_SYMLINK_NOFOLLOW ? chmod_unfollowed(dirfd, path, mode)
					    : NEXT(fchmodat)(dirfd, path, mode, flags);
}

HOOK int chmod(const char *path, mode_t mode)
{
	return change_mode(AT_FDCWD, path, mode, 0);
}

HOOK int lchmod(const char *path, mode_t mode)
{
	return change_mode(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
}

HOOK int fchmodat(int dirfd, const char *path, mode_t mode, int flags)
{
	return change_mode(dirfd, path, mode, flags);
}

HOOK int fchmod(int fd, mode_t mode)
{
	return FILES_SYSCALL(fchmod, fd, mode);
}

HOOK int chown(const char *path, uid_t owner, gid_t group)
{
	return FILES_SYSCALL(fchownat, AT_FDCWD, (long)path, owner, group, 0);
}

HOOK int lchown(const char *path, uid_t owner, gid_t group)
{
	return FILES_SYSCALL(fchownat, AT_FDCWD, (long)path, owner, group, AT_SYMLINK_NOFOLLOW);
}

HOOK int fchownat(int dirfd, const char *path, uid_t owner, gid_t group, int flags)
{
	return FILES_SYSCALL(fchownat, dirfd, (long)path, owner, group, flags);
}

HOOK int fchown(int fd, uid_t owner, gid_t group)
{
	return FILES_SYSCALL(fchown, fd, owner, group);
}

// A NULL path means `dirfd` itself.
static int set_times(int dirfd, const char *path, const struct timeval times[2], int flags)
{
	struct timespec exact[2];

	for (size_t i = 0; times && i < 2; i++) {
		if (times[i].tv_usec < 0 || times[i].tv_usec >= MICROSECONDS) {
			errno = EINVAL;
			return -1;
		}
		TIMEVAL_TO_TIMESPEC(&times[i], &exact[i]);
	}
	return FILES_SYSCALL(utimensat, dirfd, (long)path, times ? (long)exact : 0, flags);
}

HOOK int utime(const char *path, const struct utimbuf *times)
{
	if (!times)
		return set_times(AT_FDCWD, path, NULL, 0);
	return set_times(AT_FDCWD, path,
			 (struct timeval[]){ { times->actime, 0 }, { times->modtime, 0 } }, 0);
}

HOOK int utimes(const char *path, const struct timeval times[2])
{
	return set_times(AT_FDCWD, path, times, 0);
}

HOOK int lutimes(const char *path, const struct timeval times[2])
{
	return set_times(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

HOOK int futimes(int fd, const struct timeval times[2])
{
	return set_times(fd, NULL, times, 0);
}

HOOK int futimesat(int dirfd, const char *path, const struct timeval times[2])
{
	return set_times(dirfd, path, times, 0);
}

HOOK int futimens(int fd, const struct timespec times[2])
{
	if (fd < 0) {
		errno = EBADF;
		return -1;
	}
	return FILES_SYSCALL(utimensat, fd, 0, (long)times, 0);
}

HOOK int utimensat(int dirfd, const char *path, const struct timespec times[2], int flags)
{
	// libc refuses a NULL path, which the kernel would take. The test must outlive its nonnull.
	const char *volatile given = path;

	if (!given) {
		errno = EINVAL;
		return -1;
	}
	return FILES_SYSCALL(utimensat, dirfd, (long)path, (long)times, flags);
}

HOOK int setxattr(const char *path, const char *name, const void *value, size_t size, int flags)
{
	return FILES_SYSCALL(setxattr, (long)path, (long)name, (long)value, (long)size, flags);
}

HOOK int lsetxattr(const char *path, const char *name, const void *value, size_t size, int flags)
{
	return FILES_SYSCALL(lsetxattr, (long)path, (long)name, (long)value, (long)size, flags);
}

HOOK int fsetxattr(int fd, const char *name, const void *value, size_t size, int flags)
{
	return FILES_SYSCALL(fsetxattr, fd, (long)name, (long)value, (long)size, flags);
}

HOOK int removexattr(const char *path, const char *name)
{
	return FILES_SYSCALL(removexattr, (long)path, (long)name);
}

HOOK int lremovexattr(const char *path, const char *name)
{
	return FILES_SYSCALL(lremovexattr, (long)path, (long)name);
}

HOOK int fremovexattr(int fd, const char *name)
{
	return FILES_SYSCALL(fremovexattr, fd, (long)name);
}
