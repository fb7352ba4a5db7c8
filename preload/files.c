// SPDX-License-Identifier: MIT
#include "preload/files.h"

#include "backends/trash/keep/guard.h"
#include "backends/trash/keep/process.h"
#include "backends/trash/keep/syscalls.h"
#include "common/path.h"
#include "common/sys.h"
#include "preload/next.h"
#include "preload/profile.h"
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

static int open_in_root(const struct call *call, const char *path, const struct open_how *how,
			unsigned flags)
{
	const struct open_how look = { .flags = O_PATH | O_CLOEXEC | flags,
				       .resolve = how->resolve };

	return (int)SYS(openat2, call->dirfd, (long)path, (long)&look, sizeof(look));
}

// Under RESOLVE_IN_ROOT a path means what only the kernel can say. Not inlined, so that an
// ordinary call does not pay for its stack.
__attribute__((noinline)) static int keep_in_root(const struct call *call,
						  const struct open_how *how)
{
	int saved = errno, result = 0,
	    fd = open_in_root(call, call->path, how, how->flags & O_NOFOLLOW);
	char buffer[PATH_MAX];
	struct text parent = TEXT_OVER(buffer);

	if (fd >= 0) {
		result = files_keep_for_open(AT_FDCWD, path_of_fd(buffer, fd),
					     (int)how->flags & ~O_NOFOLLOW);
	} else if (errno == ENOENT && how->flags & O_CREAT) {
		text_add_bytes(&parent, call->path, (size_t)(path_name(call->path) - call->path));
		text_add_char(&parent, '.');
		fd = open_in_root(call, buffer, how, O_DIRECTORY);
		files_keep_for_open(fd, path_name(call->path), (int)how->flags | O_NOFOLLOW);
	}
	sys_close(fd);
	if (result == 0)
		errno = saved;
	return result;
}

// A raw open that has nothing more to keep. Without settings, only the supervisor knows what is
// hidden.
static long open_unkept(const struct call *call, const struct guard_action *action)
{
	enum sys_mark mark = process_settings() ? SYS_MARK_KEPT : SYS_MARK_KEEP;

	return secrets_check_opened((int)sys_marked(mark, action->number, action->args),
				    call->dirfd, call->path);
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
	return open_unkept(call, action);
}

static bool changes_descriptor(const struct syscall_form *form, const struct call *call,
			       const long args[5])
{
	if (syscall_is_by_fd(form, args))
		return call->dirfd >= 0 && (call_alters(call) || appends(call->dirfd));
	return syscall_takes_empty_path(form, args) && call->dirfd >= 0 && call->path &&
	       sys_can_read(call->path) && !*call->path;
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
	if (call.by_descriptor) {
		call.path = path_of_fd(path, call.dirfd);
		call.nofollow = false;
	}
	if (call.kind == CALL_OPEN && !call.path)
		return sys_marked(SYS_MARK_KEPT, action->number, action->args);
	if (call.kind == CALL_OPEN && !call_opens_for_change((int)call.flags))
		return open_unkept(&call, action);
	return guard_call(&call, action);
}

long files_syscall(long number, const long args[5])
{
	return guard(&(struct guard_action){
		number, { args[0], args[1], args[2], args[3], args[4] }, NULL });
}

#define GUARD_THROUGH_LIBC(name, ...)                                                              \
	((int)guard(&(struct guard_action){ SYS_##name, { __VA_ARGS__ }, name##_through_libc }))

static int open_for_reading(int dirfd, const char *path, int flags, mode_t mode)
{
	const long args[5] = { dirfd, (long)path, flags, mode };
	int fd = profile_open(path, flags);

	if (fd >= 0)
		return fd;
	if (flags & (O_DIRECTORY | O_PATH) || !secrets_are_hidden())
		return NEXT(openat)(dirfd, path, flags, mode);
	if (guard_is_supervised())
		fd = (int)guard_call_cancellably(SYS_openat, args);
	else
		fd = NEXT(openat)(dirfd, path, flags, mode);
	return secrets_check_opened(fd, dirfd, path);
}

int files_open(int dirfd, const char *path, int flags, mode_t mode)
{
	if (!call_opens_for_change(flags))
		return open_for_reading(dirfd, path, flags, mode);
	// An exclusive creation opens no file that exists.
	if (~flags & (O_CREAT | O_EXCL) && secrets_check(dirfd, path) < 0)
		return -1;
	return GUARD_THROUGH_LIBC(openat, dirfd, (long)path, flags, mode);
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
	struct call call = { CALL_OPEN, dirfd, path, .flags = (unsigned)flags,
			     .is_deferred = true };

	return call_opens_for_change(flags) ? keep_only(&call) : 0;
}

int files_before_overwriting(int fd)
{
	char path[FD_PATH_SIZE];
	struct call call = { CALL_OPEN, fd, path, .flags = O_WRONLY, .by_descriptor = true };

	if (!appends(fd))
		return 0;
	path_of_fd(path, fd);
	return keep_only(&call);
}

int files_before_fcntl(int fd, int command, long argument)
{
	if (command == F_SETLK || command == F_SETLKW)
		process_note_lock();
	// A careless F_SETFL of O_NONBLOCK clears O_APPEND, and the next write lands at the start.
	return command == F_SETFL && !(argument & O_APPEND) ? files_before_overwriting(fd) : 0;
}
