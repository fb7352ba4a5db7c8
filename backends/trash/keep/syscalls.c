// SPDX-License-Identifier: MIT
#include "backends/trash/keep/syscalls.h"

#include "common/sys.h"

#define CALL(name) #name, SYS_##name
#define CALL_32(name) #name, -1

// Newer architectures have only the calls that take a directory.
#ifdef SYS_open
#define OLD_CALL(name) #name, SYS_##name
#else
#define OLD_CALL CALL_32
#endif
#ifndef SYS_renameat
#define SYS_renameat (-1)
#endif
#ifndef SYS_fchmodat2
#define SYS_fchmodat2 (SYS_openat2 + 15)
#endif

// clang-format off
const struct syscall_form syscall_forms[] = {
	//                                   dirfd path to_dirfd to flags at_flags
	{ CALL(openat),            CALL_OPEN,   1, 2, 0, 0, 3, 0, 0, STYLE_PLAIN },
	{ CALL(openat2),           CALL_OPEN,   1, 2, 0, 0, 3, 0, 0, STYLE_OPEN_HOW },
	{ OLD_CALL(open),          CALL_OPEN,   0, 1, 0, 0, 2, 0, 0, STYLE_PLAIN },
	{ OLD_CALL(creat),         CALL_OPEN,   0, 1, 0, 0, 0, 0, O_WRONLY | O_CREAT | O_TRUNC, STYLE_PLAIN },
	{ CALL(truncate),          CALL_OPEN,   0, 1, 0, 0, 0, 0, O_WRONLY, STYLE_PLAIN },
	{ CALL_32(truncate64),     CALL_OPEN,   0, 1, 0, 0, 0, 0, O_WRONLY, STYLE_PLAIN },
	{ CALL(ftruncate),         CALL_OPEN,   1, 0, 0, 0, 0, 0, O_WRONLY, STYLE_BY_FD },
	{ CALL_32(ftruncate64),    CALL_OPEN,   1, 0, 0, 0, 0, 0, O_WRONLY, STYLE_BY_FD },
	{ CALL(fallocate),         CALL_OPEN,   1, 0, 0, 0, 0, 0, O_WRONLY, STYLE_ALLOCATE },
	{ CALL(unlinkat),          CALL_UNLINK, 1, 2, 0, 0, 3, 0, 0, STYLE_PLAIN },
	{ OLD_CALL(unlink),        CALL_UNLINK, 0, 1, 0, 0, 0, 0, 0, STYLE_PLAIN },
	{ OLD_CALL(rmdir),         CALL_RMDIR,  0, 1, 0, 0, 0, 0, 0, STYLE_PLAIN },
	{ CALL(renameat2),         CALL_RENAME, 1, 2, 3, 4, 5, 0, 0, STYLE_PLAIN },
	{ CALL(renameat),          CALL_RENAME, 1, 2, 3, 4, 0, 0, 0, STYLE_PLAIN },
	{ OLD_CALL(rename),        CALL_RENAME, 0, 1, 0, 2, 0, 0, 0, STYLE_PLAIN },
	{ CALL(mkdirat),           CALL_CREATE, 1, 2, 0, 0, 0, 0, S_IFDIR, STYLE_PLAIN },
	{ OLD_CALL(mkdir),         CALL_CREATE, 0, 1, 0, 0, 0, 0, S_IFDIR, STYLE_PLAIN },
	{ CALL(symlinkat),         CALL_CREATE, 2, 3, 0, 0, 0, 0, S_IFLNK, STYLE_PLAIN },
	{ OLD_CALL(symlink),       CALL_CREATE, 0, 2, 0, 0, 0, 0, S_IFLNK, STYLE_PLAIN },
	{ CALL(mknodat),           CALL_CREATE, 1, 2, 0, 0, 3, 0, 0, STYLE_PLAIN },
	{ OLD_CALL(mknod),         CALL_CREATE, 0, 1, 0, 0, 2, 0, 0, STYLE_PLAIN },
	{ CALL(linkat),            CALL_LINK,   1, 2, 3, 4, 5, 5, 0, STYLE_PLAIN },
	{ OLD_CALL(link),          CALL_LINK,   0, 1, 0, 2, 0, 0, 0, STYLE_PLAIN },
	{ CALL(fchmodat),          CALL_CHMOD,  1, 2, 0, 0, 3, 0, 0, STYLE_PLAIN },
	{ CALL(fchmodat2),         CALL_CHMOD,  1, 2, 0, 0, 3, 4, 0, STYLE_PLAIN },
	{ OLD_CALL(chmod),         CALL_CHMOD,  0, 1, 0, 0, 2, 0, 0, STYLE_PLAIN },
	{ CALL(fchmod),            CALL_CHMOD,  1, 0, 0, 0, 2, 0, 0, STYLE_BY_FD },
	{ CALL(fchownat),          CALL_CHOWN,  1, 2, 0, 0, 3, 5, 0, STYLE_PLAIN },
	{ OLD_CALL(chown),         CALL_CHOWN,  0, 1, 0, 0, 2, 0, 0, STYLE_PLAIN },
	{ CALL_32(chown32),        CALL_CHOWN,  0, 1, 0, 0, 2, 0, 0, STYLE_PLAIN },
	{ OLD_CALL(lchown),        CALL_CHOWN,  0, 1, 0, 0, 2, 0, 0, STYLE_NOFOLLOW },
	{ CALL_32(lchown32),       CALL_CHOWN,  0, 1, 0, 0, 2, 0, 0, STYLE_NOFOLLOW },
	{ CALL(fchown),            CALL_CHOWN,  1, 0, 0, 0, 2, 0, 0, STYLE_BY_FD },
	{ CALL_32(fchown32),       CALL_CHOWN,  1, 0, 0, 0, 2, 0, 0, STYLE_BY_FD },
	{ CALL(utimensat),         CALL_UTIMES, 1, 2, 0, 0, 0, 4, 0, STYLE_NULL_PATH },
	{ CALL_32(utimensat_time64), CALL_UTIMES, 1, 2, 0, 0, 0, 4, 0, STYLE_NULL_PATH },
	{ OLD_CALL(futimesat),     CALL_UTIMES, 1, 2, 0, 0, 0, 0, 0, STYLE_NULL_PATH },
	{ OLD_CALL(utimes),        CALL_UTIMES, 0, 1, 0, 0, 0, 0, 0, STYLE_PLAIN },
	{ OLD_CALL(utime),         CALL_UTIMES, 0, 1, 0, 0, 0, 0, 0, STYLE_PLAIN },
	{ CALL(setxattr),          CALL_XATTR,  0, 1, 0, 0, 4, 0, 0, STYLE_PLAIN },
	{ CALL(lsetxattr),         CALL_XATTR,  0, 1, 0, 0, 4, 0, 0, STYLE_NOFOLLOW },
	{ CALL(fsetxattr),         CALL_XATTR,  1, 0, 0, 0, 4, 0, 0, STYLE_BY_FD },
	{ CALL(removexattr),       CALL_XATTR,  0, 1, 0, 0, 0, 0, 0, STYLE_PLAIN },
	{ CALL(lremovexattr),      CALL_XATTR,  0, 1, 0, 0, 0, 0, 0, STYLE_NOFOLLOW },
	{ CALL(fremovexattr),      CALL_XATTR,  1, 0, 0, 0, 0, 0, 0, STYLE_BY_FD },
	{ .name = "" },
};
// clang-format on

const struct syscall_form *syscall_form_of(long number)
{
	for (const struct syscall_form *form = syscall_forms; *form->name && number >= 0; form++)
		if (form->number == number)
			return form;
	return NULL;
}

bool syscall_is_by_fd(const struct syscall_form *form, const long args[5])
{
	return form->style == STYLE_BY_FD ||
	       (form->style == STYLE_NULL_PATH && !args[form->path - 1]) ||
	       (form->style == STYLE_ALLOCATE && (unsigned)args[1] > FALLOC_FL_KEEP_SIZE);
}

static long argument(const long args[5], unsigned char position, long absent)
{
	return position ? args[position - 1] : absent;
}

bool syscall_takes_empty_path(const struct syscall_form *form, const long args[5])
{
	return argument(args, form->at_flags, 0) & AT_EMPTY_PATH;
}

struct call syscall_to_call(const struct syscall_form *form, const long args[5])
{
	struct call call = {
		.kind = form->kind,
		.dirfd = (int)argument(args, form->dirfd, AT_FDCWD),
		.path = (const char *)argument(args, form->path, 0),
		.to_dirfd = (int)argument(args, form->to_dirfd, AT_FDCWD),
		.to = (const char *)argument(args, form->to, 0),
		.flags = (unsigned)argument(args, form->flags, form->implied_flags),
		.nofollow = form->style == STYLE_NOFOLLOW ||
			    argument(args, form->at_flags, 0) & AT_SYMLINK_NOFOLLOW,
	};

	if (call.kind == CALL_CHOWN)
		call.group = (gid_t)args[form->flags];
	if (call.kind == CALL_XATTR) {
		call.attribute = args[1];
		call.value = args[2];
	}
	if (call.kind == CALL_UNLINK && call.flags & AT_REMOVEDIR)
		call.kind = CALL_RMDIR;
	return call;
}
