// SPDX-License-Identifier: MIT
#include "preload/files.h"

#include "backends/trash/keep/guard.h"
#include "backends/trash/keep/process.h"
#include "backends/trash/keep/syscalls.h"
#include "common/path.h"
#include "common/sys.h"
#include "preload/next.h"
#include "preload/secrets.h"

#include <linux/openat2.h>
#include <stdio.h>
#include <unistd.h>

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
	return flags >= 0 && call_opens_for_appending((int)flags);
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
	return syscall_is_by_fd(form, args) && (call->kind == CALL_CHMOD || appends(call->dirfd));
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

long files_syscall(long number, const long args[5])
{
	return guard(&(struct guard_action){
		number, { args[0], args[1], args[2], args[3], args[4] }, NULL });
}

#define GUARD_THROUGH_LIBC(name, ...)                                                              \
	((int)guard(&(struct guard_action){ SYS_##name, { __VA_ARGS__ }, name##_through_libc }))

int files_open(int dirfd, const char *path, int flags, mode_t mode)
{
	if (!(flags & O_DIRECTORY) && secrets_check(dirfd, path) < 0)
		return -1;
	if (!call_opens_for_change(flags))
		return NEXT(openat)(dirfd, path, flags, mode);
	return GUARD_THROUGH_LIBC(openat, dirfd, (long)path, flags, mode);
}

int files_create(const char *path, int flags, mode_t mode)
{
	const struct guard_action action = { SYS_openat,
					     { AT_FDCWD, (long)path, flags, mode },
					     openat_through_libc };
	struct call call = { CALL_OPEN, AT_FDCWD, path, .flags = (unsigned)flags,
			     .path_is_readable = true };

	next_start();
	return (int)guard_call(&call, &action);
}

int files_mkdir(int dirfd, const char *path, mode_t mode)
{
	return GUARD_THROUGH_LIBC(mkdirat, dirfd, (long)path, mode);
}

int files_unlink(int dirfd, const char *path, int flags)
{
	return GUARD_THROUGH_LIBC(unlinkat, dirfd, (long)path, flags);
}

int files_rename(int dirfd, const char *path, int to_dirfd, const char *to, unsigned flags)
{
	return GUARD_THROUGH_LIBC(renameat2, dirfd, (long)path, to_dirfd, (long)to, flags);
}

static int keep_only(struct call *call)
{
	next_start();
	return (int)guard_call(call, &(struct guard_action){ .number = GUARD_NO_CALL });
}

int files_keep_for_open(int dirfd, const char *path, int flags)
{
	struct call call = { CALL_OPEN, dirfd, path, .flags = (unsigned)flags };

	return call_opens_for_change(flags) ? keep_only(&call) : 0;
}

int files_before_fcntl(int fd, int command, long argument)
{
	char path[FD_PATH_SIZE];
	struct call call = { CALL_OPEN, fd, path, .flags = O_WRONLY, .by_descriptor = true };

	if (command == F_SETLK || command == F_SETLKW)
		process_note_lock();
	// A careless F_SETFL of O_NONBLOCK clears O_APPEND, and the next write lands at the start.
	if (command != F_SETFL || argument & O_APPEND || !appends(fd))
		return 0;
	path_of_fd(path, fd);
	return keep_only(&call);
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
	if (!exists)
		return 0;
	// Any mode but its own makes the call matter.
	call.flags = ~(unsigned)status.stx_mode & ALLPERMS;
	return keep_only(&call);
}
