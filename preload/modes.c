// SPDX-License-Identifier: MIT
// The hooks that change a mode.
#include "common/path.h"
#include "common/sys.h"
#include "preload/files.h"
#include "preload/next.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>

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

// Setting an access list sets the mode too, and is how `cp -a` does it.
static int before_setting(int fd, const char *path, const char *name)
{
	bool sets_mode = name && sys_can_read(name) && strcmp(name, "system.posix_acl_access") == 0;

	return sets_mode ? files_keep_mode(fd, path) : 0;
}

HOOK int setxattr(const char *path, const char *name, const void *value, size_t size, int flags)
{
	if (path && before_setting(-1, path, name) < 0)
		return -1;
	return NEXT(setxattr)(path, name, value, size, flags);
}

HOOK int fsetxattr(int fd, const char *name, const void *value, size_t size, int flags)
{
	if (before_setting(fd, NULL, name) < 0)
		return -1;
	return NEXT(fsetxattr)(fd, name, value, size, flags);
}
