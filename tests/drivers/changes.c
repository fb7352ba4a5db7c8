// SPDX-License-Identifier: MIT
// Usage: changes --list | NAME...
// Creates or alters the file called NAME by way of the libc function of that name. The list gives
// each NAME after the entry that it must leave. Links need a file called "source".
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#define NEW (O_WRONLY | O_CREAT)

static int reading(const char *path)
{
	return open(path, O_RDONLY);
}

static int link_nameless(const char *path)
{
	char source[32];

	snprintf(source, sizeof(source), "/proc/self/fd/%d", open(".", O_TMPFILE | O_WRONLY, 0644));
	return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

// clang-format off
#ifdef SYS_utime
#define OLD_WAYS(X) \
	X("create fifo", sys_mknod, syscall(SYS_mknod, path, S_IFIFO | 0644, 0)) \
	X("owner file", sys_chown, syscall(SYS_chown, path, -1, -1)) \
	X("times file", sys_utime, syscall(SYS_utime, path, NULL)) \
	X("times file", sys_utimes, syscall(SYS_utimes, path, NULL)) \
	X("times file", sys_futimesat, syscall(SYS_futimesat, reading(path), NULL, NULL))
#else
#define OLD_WAYS(X)
#endif

#define WAYS(X) \
	X("create file", open, open(path, NEW | O_TRUNC, 0644)) \
	X("create file", open_exclusive, open(path, NEW | O_EXCL, 0644)) \
	X("create file", open_reading, open(path, O_RDONLY | O_CREAT, 0644)) \
	X("create file", open_new_log, open(path, NEW | O_APPEND, 0644)) \
	X("create file", openat, openat(here, path, NEW, 0644)) \
	X("create file", creat, creat(path, 0644)) \
	X("create file", fopen, fopen(path, "w") ? 0 : -1) \
	X("create file", mknod, mknod(path, 0644, 0)) \
	X("create file", link, link("source", path)) \
	X("create file", linkat, linkat(here, "source", here, path, AT_SYMLINK_FOLLOW)) \
	X("create file", link_nameless, link_nameless(path)) \
	X("create directory", mkdir, mkdir(path, 0755)) \
	X("create directory", mkdirat, mkdirat(here, path, 0755)) \
	X("create link", symlink, symlink("source", path)) \
	X("create link", symlinkat, symlinkat("source", here, path)) \
	X("create fifo", mkfifo, mkfifo(path, 0644)) \
	X("create fifo", mkfifoat, mkfifoat(here, path, 0644)) \
	X("create fifo", mknodat, mknodat(here, path, S_IFIFO | 0644, 0)) \
	X("append file", open_log, open(path, NEW | O_APPEND, 0644)) \
	X("append file", fopen_log, fopen(path, "a") ? 0 : -1) \
	X("mode file", chmod, chmod(path, 0600)) \
	X("owner file", chown, chown(path, getuid(), getgid())) \
	X("owner file", lchown, lchown(path, getuid(), getgid())) \
	X("owner file", fchown, fchown(reading(path), getuid(), getgid())) \
	X("owner file", fchownat, fchownat(reading(path), "", getuid(), getgid(), AT_EMPTY_PATH)) \
	X("times file", utime, utime(path, &(struct utimbuf){ 1, 2 })) \
	X("times file", utimes, utimes(path, micro)) \
	X("times link", lutimes, lutimes(path, micro)) \
	X("times file", futimes, futimes(reading(path), micro)) \
	X("times file", futimesat, futimesat(here, path, micro)) \
	X("times file", futimens, futimens(reading(path), nano)) \
	X("times file", utimensat, utimensat(here, path, nano, 0)) \
	X("times link", utimensat_link, utimensat(here, path, nano, AT_SYMLINK_NOFOLLOW)) \
	X("attributes file", setxattr, setxattr(path, "user.note", "new", 3, 0)) \
	X("attributes file", lsetxattr, lsetxattr(path, "user.note", "new", 3, 0)) \
	X("attributes file", fsetxattr, fsetxattr(reading(path), "user.note", "new", 3, 0)) \
	X("attributes file", removexattr, removexattr(path, "user.note")) \
	X("attributes file", lremovexattr, lremovexattr(path, "user.note")) \
	X("attributes file", fremovexattr, fremovexattr(reading(path), "user.note")) \
	OLD_WAYS(X)
// clang-format on

#define LIST(entry, name, call) entry " " #name "\n"
#define TRY(entry, name, call) strcmp(path, #name) == 0 ? (call):

static long change(int here, const char *path)
{
	const struct timeval micro[2] = { { 1, 0 }, { 2, 0 } };
	const struct timespec nano[2] = { { 1, 0 }, { 2, 0 } };

	return WAYS(TRY)(-1);
}

int main(int argc, char **argv)
{
	int here = open(".", O_PATH), failed = 0;

	if (argc == 2 && strcmp(argv[1], "--list") == 0)
		return fputs(WAYS(LIST), stdout) < 0;
	for (int i = 1; i < argc; i++) {
		if (change(here, argv[i]) < 0) {
			perror(argv[i]);
			failed = 1;
		}
	}
	return failed;
}
