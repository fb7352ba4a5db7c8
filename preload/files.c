// SPDX-License-Identifier: MIT
// The hooks that are one system call each.
#include "preload/files.h"

#include "backends/trash/keep/guard.h"
#include "backends/trash/keep/syscalls.h"
#include "common/path.h"
#include "common/sys.h"
#include "preload/next.h"
#include "preload/secrets.h"

#include <linux/openat2.h>
#include <stdarg.h>
#include <unistd.h>

// What _FORTIFY_SOURCE turns open into, and two old names that libc still exports.
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int dirfd, const char *path, int flags);
int __openat64_2(int dirfd, const char *path, int flags);
int __open(const char *path, int flags, ...) __attribute__((nonnull(1)));
int __open64(const char *path, int flags, ...) __attribute__((nonnull(1)));

static long openat_through_libc(const long args[5])
{
	return NEXT(openat)((int)args[0], (const char *)args[1], (int)args[2], (mode_t)args[3]);
}

static long unlinkat_through_libc(const long args[5])
{
	return NEXT(unlinkat)((int)args[0], (const char *)args[1], (int)args[2]);
}

static long renameat2_through_libc(const long args[5])
{
	return NEXT(renameat2)((int)args[0], (const char *)args[1], (int)args[2],
			       (const char *)args[3], (unsigned)args[4]);
}

static long mkdirat_through_libc(const long args[5])
{
	return NEXT(mkdirat)((int)args[0], (const char *)args[1], (mode_t)args[2]);
}

static bool appends(int fd)
{
	int saved = errno;
	long flags = SYS(fcntl, fd, F_GETFL);

	errno = saved;
	return flags >= 0 && flags & O_APPEND && (flags & O_ACCMODE) != O_RDONLY;
}

// Under RESOLVE_IN_ROOT a path means what only the kernel can say.
static int keep_in_root(const struct call *call, const struct open_how *how)
{
	const struct open_how look = { .flags = O_PATH | O_CLOEXEC | (how->flags & O_NOFOLLOW),
				       .resolve = how->resolve };
	int saved = errno, result;
	int fd = (int)SYS(openat2, call->dirfd, (long)call->path, (long)&look, sizeof(look));
	char path[FD_PATH_SIZE];

	errno = saved;
	if (fd < 0)
		return 0;
	result = files_keep_for_open(AT_FDCWD, path_of_fd(path, fd), (int)how->flags & ~O_NOFOLLOW);
	sys_close(fd);
	return result;
}

static long guard_openat2(struct call *call, const struct guard_action *action)
{
	const struct open_how *how = (const struct open_how *)action->args[2];

	if (how && sys_can_read(how) && call_opens_for_change((int)how->flags)) {
		call->flags = (unsigned)how->flags;
		if (!(how->resolve & RESOLVE_IN_ROOT))
			return guard_call(call, action);
		if (keep_in_root(call, how) < 0)
			return -1;
	}
	return sys_marked(SYS_MARK_KEPT, action->number, action->args);
}

static bool changes_descriptor(const struct syscall_form *form, const struct call *call,
			       const long args[5])
{
	if (form->style == STYLE_AT_FLAGS)
		return args[form->flags] & AT_EMPTY_PATH && call->path &&
		       sys_can_read(call->path) && !*call->path;
	return form->style == STYLE_BY_FD && (call->kind == CALL_CHMOD || appends(call->dirfd));
}

static long guard(const struct guard_action *action)
{
	const struct syscall_form *form = syscall_form_of(action->number);
	struct call call = syscall_to_call(form, action->args);
	char path[FD_PATH_SIZE];

	next_start();
	if (call.kind == CALL_OPEN && !action->through_libc && call.path &&
	    secrets_check(call.dirfd, call.path) < 0)
		return -1;
	if (form->style == STYLE_OPEN_HOW)
		return guard_openat2(&call, action);
	call.by_descriptor = changes_descriptor(form, &call, action->args);
	if (call.by_descriptor)
		call.path = path_of_fd(path, call.dirfd);
	if (call.kind == CALL_OPEN && (!call.path || !call_opens_for_change((int)call.flags)))
		return sys_marked(SYS_MARK_KEPT, action->number, action->args);
	return guard_call(&call, action);
}

#define GUARD(name, libc, ...)                                                                     \
	((int)guard(&(struct guard_action){ SYS_##name, { __VA_ARGS__ }, libc }))

int files_open(int dirfd, const char *path, int flags, mode_t mode)
{
	if (!(flags & O_DIRECTORY) && secrets_check(dirfd, path) < 0)
		return -1;
	if (!call_opens_for_change(flags))
		return NEXT(openat)(dirfd, path, flags, mode);
	return GUARD(openat, openat_through_libc, dirfd, (long)path, flags, mode);
}

int files_keep_for_open(int dirfd, const char *path, int flags)
{
	struct call call = {
		.kind = CALL_OPEN, .dirfd = dirfd, .path = path, .flags = (unsigned)flags
	};

	next_start();
	if (!call_opens_for_change(flags))
		return 0;
	return (int)guard_call(&call, &(struct guard_action){ .number = GUARD_NO_CALL });
}

int files_keep_if_appending(int fd)
{
	char path[FD_PATH_SIZE];
	struct call call = { CALL_OPEN, fd, path, .flags = O_WRONLY, .by_descriptor = true };

	if (!appends(fd))
		return 0;
	path_of_fd(path, fd);
	next_start();
	return (int)guard_call(&call, &(struct guard_action){ .number = GUARD_NO_CALL });
}

int files_keep_mode(int fd, const char *path)
{
	char link[FD_PATH_SIZE];
	struct call call = { CALL_CHMOD, AT_FDCWD, path ? path : path_of_fd(link, fd),
			     .by_descriptor = !path };
	struct statx status;
	int saved = errno;
	bool exists = sys_stat_following(AT_FDCWD, call.path, &status) == 0;

	errno = saved;
	next_start();
	call.flags = exists ? ~(unsigned)status.stx_mode & ALLPERMS : 0;
	return exists ? (int)guard_call(&call, &(struct guard_action){ .number = GUARD_NO_CALL })
		      : 0;
}

int files_mkdir(int dirfd, const char *path, mode_t mode)
{
	return GUARD(mkdirat, mkdirat_through_libc, dirfd, (long)path, mode);
}

static int files_unlink(int dirfd, const char *path, int flags)
{
	return GUARD(unlinkat, unlinkat_through_libc, dirfd, (long)path, flags);
}

static int files_rename(int dirfd, const char *path, int to_dirfd, const char *to, unsigned flags)
{
	return GUARD(renameat2, renameat2_through_libc, dirfd, (long)path, to_dirfd, (long)to,
		     flags);
}

long files_syscall(long number, const long args[6])
{
	return guard(&(struct guard_action){
		number, { args[0], args[1], args[2], args[3], args[4] }, NULL });
}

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

HOOK int creat(const char *path, mode_t mode)
{
	return files_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

HOOK int truncate(const char *path, off_t length)
{
	return GUARD(truncate, NULL, (long)path, length);
}

HOOK int ftruncate(int fd, off_t length)
{
	return GUARD(ftruncate, NULL, fd, length);
}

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

// No system call on older kernels refuses to follow a link, so this goes by way of a descriptor.
static int chmod_unfollowed(int dirfd, const char *path, mode_t mode)
{
	int fd = sys_open(dirfd, path, O_PATH | O_NOFOLLOW, 0), result = -1;
	char link[FD_PATH_SIZE];
	struct statx status = { 0 };

	if (fd >= 0 && sys_stat(fd, "", &status) == 0 && !S_ISLNK(status.stx_mode))
		result = GUARD(fchmodat, NULL, AT_FDCWD, (long)path_of_fd(link, fd), mode);
	if (fd >= 0 && result < 0 && (S_ISLNK(status.stx_mode) || errno == ENOENT))
		errno = EOPNOTSUPP;
	sys_close(fd);
	return result;
}

static int files_chmod(int dirfd, const char *path, mode_t mode, int flags)
{
	if (flags == 0)
		return GUARD(fchmodat, NULL, dirfd, (long)path, mode);
	return flags == AT_SYMLINK_NOFOLLOW ? chmod_unfollowed(dirfd, path, mode)
					    : NEXT(fchmodat)(dirfd, path, mode, flags);
}

HOOK int chmod(const char *path, mode_t mode)
{
	return files_chmod(AT_FDCWD, path, mode, 0);
}

HOOK int lchmod(const char *path, mode_t mode)
{
	return files_chmod(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
}

HOOK int fchmodat(int dirfd, const char *path, mode_t mode, int flags)
{
	return files_chmod(dirfd, path, mode, flags);
}

HOOK int fchmod(int fd, mode_t mode)
{
	return GUARD(fchmod, NULL, fd, mode);
}

// These destroy nothing. They are hooked to learn what a process has made for itself, and to keep
// it from planting a belay.ini.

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
	return GUARD(symlinkat, NULL, (long)target, AT_FDCWD, (long)path);
}

HOOK int symlinkat(const char *target, int dirfd, const char *path)
{
	return GUARD(symlinkat, NULL, (long)target, dirfd, (long)path);
}

HOOK int link(const char *path, const char *to)
{
	return GUARD(linkat, NULL, AT_FDCWD, (long)path, AT_FDCWD, (long)to, 0);
}

HOOK int linkat(int dirfd, const char *path, int to_dirfd, const char *to, int flags)
{
	return GUARD(linkat, NULL, dirfd, (long)path, to_dirfd, (long)to, flags);
}

HOOK_ALIAS(open64, open);
HOOK_ALIAS(__open, open);
HOOK_ALIAS(__open64, open);
HOOK_ALIAS(openat64, openat);
HOOK_ALIAS(__open64_2, __open_2);
HOOK_ALIAS(__openat64_2, __openat_2);
HOOK_ALIAS(creat64, creat);
HOOK_ALIAS(truncate64, truncate);
HOOK_ALIAS(ftruncate64, ftruncate);
