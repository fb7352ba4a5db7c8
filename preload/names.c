// SPDX-License-Identifier: MIT
// The hooks that remove, move or make a name.
#include "preload/files.h"
#include "preload/next.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

HOOK int unlink(const char *path)
{
	return files_unlink(AT_FDCWD, path, 0);
}

HOOK int unlinkat(int dirfd, const char *path, int flags)
{
	return files_unlink(dirfd, path, flags);
}

HOOK int rmdir(const char *path)
{
	return files_unlink(AT_FDCWD, path, AT_REMOVEDIR);
}

HOOK int remove(const char *path)
{
	if (files_unlink(AT_FDCWD, path, 0) == 0)
		return 0;
	return errno == EISDIR ? files_unlink(AT_FDCWD, path, AT_REMOVEDIR) : -1;
}

HOOK int rename(const char *path, const char *to)
{
	return files_rename(AT_FDCWD, path, AT_FDCWD, to, 0);
}

HOOK int renameat(int dirfd, const char *path, int to_dirfd, const char *to)
{
	return files_rename(dirfd, path, to_dirfd, to, 0);
}

HOOK int renameat2(int dirfd, const char *path, int to_dirfd, const char *to, unsigned flags)
{
	return files_rename(dirfd, path, to_dirfd, to, flags);
}

HOOK int mkdir(const char *path, mode_t mode)
{
	return files_mkdir(AT_FDCWD, path, mode);
}

HOOK int mkdirat(int dirfd, const char *path, mode_t mode)
{
	return files_mkdir(dirfd, path, mode);
}

HOOK int symlink(const char *target, const char *path)
{
	return FILES_SYSCALL(symlinkat, (long)target, AT_FDCWD, (long)path);
}

HOOK int symlinkat(const char *target, int dirfd, const char *path)
{
	return FILES_SYSCALL(symlinkat, (long)target, dirfd, (long)path);
}

HOOK int link(const char *path, const char *to)
{
	return FILES_SYSCALL(linkat, AT_FDCWD, (long)path, AT_FDCWD, (long)to, 0);
}

HOOK int linkat(int dirfd, const char *path, int to_dirfd, const char *to, int flags)
{
	return FILES_SYSCALL(linkat, dirfd, (long)path, to_dirfd, (long)to, flags);
}

// The kernel takes 32 bits of a device number, and libc refuses more.
static int make_node(int dirfd, const char *path, mode_t mode, dev_t device)
{
	if (device > UINT32_MAX) {
		errno = EINVAL;
		return -1;
	}
	return FILES_SYSCALL(mknodat, dirfd, (long)path, mode, (long)device);
}

HOOK int mknod(const char *path, mode_t mode, dev_t device)
{
	return make_node(AT_FDCWD, path, mode, device);
}

HOOK int mknodat(int dirfd, const char *path, mode_t mode, dev_t device)
{
	return make_node(dirfd, path, mode, device);
}

HOOK int mkfifo(const char *path, mode_t mode)
{
	return make_node(AT_FDCWD, path, mode | S_IFIFO, 0);
}

HOOK int mkfifoat(int dirfd, const char *path, mode_t mode)
{
	return make_node(dirfd, path, mode | S_IFIFO, 0);
}
