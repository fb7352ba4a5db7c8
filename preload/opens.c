// SPDX-License-Identifier: MIT
// The hooks that open a file, cut bytes out of it, lock it or close it.
#include "backends/trash/keep/created.h"
#include "backends/trash/keep/process.h"
#include "preload/files.h"
#include "preload/next.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <stdbool.h>
#include <unistd.h>

// What _FORTIFY_SOURCE turns open into, and two old names that libc still exports.
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int dirfd, const char *path, int flags);
int __openat64_2(int dirfd, const char *path, int flags);
int __open(const char *path, int flags, ...) __attribute__((nonnull(1)));
int __open64(const char *path, int flags, ...) __attribute__((nonnull(1)));

// New in glibc 2.43.
int openat2(int dirfd, const char *path, const struct open_how *how, size_t size);

static bool needs_mode(int flags)
{
	return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
}

static mode_t mode_argument(int flags, va_list rest)
{
	return needs_mode(flags) ? va_arg(rest, mode_t) : 0;
}

// libc ends a program that has left out the mode.
static int open_fortified(int dirfd, const char *path, int flags)
{
	return needs_mode(flags) ? NEXT(__openat_2)(dirfd, path, flags)
				 : files_open(dirfd, path, flags, 0);
}

HOOK int open(const char *path, int flags, ...)
{
	va_list rest;
	mode_t mode;

	va_start(rest, flags);
	mode = mode_argument(flags, rest);
	va_end(rest);
	return files_open(AT_FDCWD, path, flags, mode);
}

HOOK int openat(int dirfd, const char *path, int flags, ...)
{
	va_list rest;
	mode_t mode;

	va_start(rest, flags);
	mode = mode_argument(flags, rest);
	va_end(rest);
	return files_open(dirfd, path, flags, mode);
}

HOOK int __open_2(const char *path, int flags)
{
	return open_fortified(AT_FDCWD, path, flags);
}

HOOK int __openat_2(int dirfd, const char *path, int flags)
{
	return open_fortified(dirfd, path, flags);
}

HOOK int openat2(int dirfd, const char *path, const struct open_how *how, size_t size)
{
	return FILES_SYSCALL(openat2, dirfd, (long)path, (long)how, (long)size);
}

HOOK int creat(const char *path, mode_t mode)
{
	return files_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

HOOK int truncate(const char *path, off_t length)
{
	return FILES_SYSCALL(truncate, (long)path, length);
}

HOOK int ftruncate(int fd, off_t length)
{
	return FILES_SYSCALL(ftruncate, fd, length);
}

HOOK int fcntl(int fd, int command, ...)
{
	va_list rest;
	long argument;

	va_start(rest, command);
	argument = va_arg(rest, long);
	va_end(rest);
	if (files_before_fcntl(fd, command, argument) < 0)
		return -1;
	return NEXT(fcntl)(fd, command, argument);
}

HOOK int close(int fd)
{
	created_closing(fd);
	return NEXT(close)(fd);
}

HOOK int lockf(int fd, int command, off_t length)
{
	process_note_lock();
	return NEXT(lockf)(fd, command, length);
}

HOOK_ALIAS(fcntl64, fcntl);
HOOK_ALIAS(lockf64, lockf);
HOOK_ALIAS(open64, open);
HOOK_ALIAS(__open, open);
HOOK_ALIAS(__open64, open);
HOOK_ALIAS(openat64, openat);
HOOK_ALIAS(__open64_2, __open_2);
HOOK_ALIAS(__openat64_2, __openat_2);
HOOK_ALIAS(creat64, creat);
HOOK_ALIAS(truncate64, truncate);
HOOK_ALIAS(ftruncate64, ftruncate);
