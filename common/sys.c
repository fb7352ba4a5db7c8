// SPDX-License-Identifier: MIT
#include "common/sys.h"

#include "common/symbol.h"

#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define FILE_TIME_STEP (NS_PER_SECOND / 50)
#define COARSE_TIME_STEP (2 * NS_PER_SECOND)

#define SLOW_CLOCK_READS 64

#define STATX_WANTED (STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID)

// A mark left in its register would ride along on the program's next system call.
#ifdef __x86_64__

#define HIGHEST_ERRNO 4095

// The way through libc is four calls deep, and after a system call each return is mispredicted.
static inline long call_kernel(long number, const long args[5], long last)
{
	// Read first, since a sanitizer may make each read a call, which overwrites the registers.
	const long a = args[0], b = args[1], c = args[2], d = args[3], e = args[4];
	register long fourth __asm__("r10") = d, fifth __asm__("r8") = e;
	register long sixth __asm__("r9") = last;
	long result = number;

	__asm__ volatile("syscall; xor %1, %1"
			 : "+a"(result), "+r"(sixth)
			 : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth)
			 : "rcx", "r11", "cc", "memory");
	if (result >= 0 || result < -HIGHEST_ERRNO)
		return result;
	errno = (int)-result;
	return -1;
}

#else

static void take_six(long a, long b, long c, long d, long e, long f)
{
	(void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
}

// A call that the compiler cannot see through overwrites all six.
static void (*const volatile clear_registers)(long, long, long, long, long, long) = take_six;

static long call_kernel(long number, const long args[5], long last)
{
	long result = syscall(number, args[0], args[1], args[2], args[3], args[4], last);

	clear_registers(0, 0, 0, 0, 0, 0);
	return result;
}

#endif

long sys_marked(enum sys_mark mark, long number, const long args[5])
{
	return call_kernel(number, args, mark);
}

bool sys_supervised(void)
{
	int saved = errno;
	bool answered = sys_marked(SYS_MARK_PROBE, SYS_faccessat,
				   (const long[5]){ AT_FDCWD, (long)"" }) < 0 &&
			errno == SYS_PROBE_ERRNO;

	errno = saved;
	return answered;
}

bool sys_can_read(const void *address)
{
	int saved = errno;
	// The path is read before the descriptor is found to be bad.
	bool readable = SYS(faccessat, -1, (long)address, F_OK) == 0 || errno != EFAULT;

	errno = saved;
	return readable;
}

int sys_check_path(const char *address)
{
	// A link's target is read and never looked up, and no link can have an empty name.
	return SYS(symlinkat, (long)address, AT_FDCWD, (long)"") < 0 && errno == ENOENT ? 0 : -1;
}

int sys_open(int dirfd, const char *path, int flags, mode_t mode)
{
	// Callers pass a failed open on, and valgrind would warn of it.
	if (dirfd == -1 && *path != '/') {
		errno = EBADF;
		return -1;
	}
	return (int)SYS(openat, dirfd, (long)path, flags | O_CLOEXEC, mode);
}

void sys_close(int fd)
{
	int saved = errno;

	if (fd >= 0)
		SYS(close, fd);
	errno = saved;
}

int sys_stat(int dirfd, const char *path, struct statx *status)
{
	return (int)SYS(statx, dirfd, (long)path,
			AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT, STATX_WANTED,
			(long)status);
}

int sys_stat_following(int dirfd, const char *path, struct statx *status)
{
	return (int)SYS(statx, dirfd, (long)path, 0, STATX_WANTED, (long)status);
}

int sys_access(int dirfd, const char *path, int mode)
{
	return (int)SYS(faccessat2, dirfd, (long)path, mode, AT_EACCESS | AT_EMPTY_PATH);
}

int sys_chmod(int dirfd, const char *path, mode_t mode)
{
	return (int)SYS(fchmodat, dirfd, (long)path, mode & ALLPERMS);
}

int sys_set_mtime(int dirfd, const char *path, int64_t nanoseconds)
{
	int64_t fraction = (nanoseconds % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { (nanoseconds - fraction) / NS_PER_SECOND, fraction } };

	return (int)SYS(utimensat, dirfd, (long)path, (long)times, AT_SYMLINK_NOFOLLOW);
}

int sys_mkdir(int dirfd, const char *path, mode_t mode)
{
	if (SYS(mkdirat, dirfd, (long)path, mode) < 0)
		return -1;
	// A file system without modes refuses this, and is none the worse.
	sys_chmod(dirfd, path, mode);
	return 0;
}

int sys_link(int from_dirfd, const char *from, int to_dirfd, const char *to)
{
	return (int)SYS(linkat, from_dirfd, (long)from, to_dirfd, (long)to, 0);
}

int sys_rename(int from_dirfd, const char *from, int to_dirfd, const char *to, unsigned flags)
{
	int result = (int)SYS(renameat2, from_dirfd, (long)from, to_dirfd, (long)to, flags);
	struct statx target;

	if (result == 0 || errno != EINVAL || flags != RENAME_NOREPLACE)
		return result;
	// NFS and many FUSE file systems take no flags.
	if (sys_stat(to_dirfd, to, &target) == 0)
		errno = EEXIST;
	return errno == ENOENT ? sys_rename(from_dirfd, from, to_dirfd, to, 0) : -1;
}

int sys_unlink(int dirfd, const char *path, int flags)
{
	return (int)SYS(unlinkat, dirfd, (long)path, flags);
}

ssize_t sys_readlink(int dirfd, const char *path, char *target, size_t size)
{
	ssize_t length = SYS(readlinkat, dirfd, (long)path, (long)target, (long)size);

	if (length < 0)
		return -1;
	if ((size_t)length == size) {
		errno = ENAMETOOLONG;
		return -1;
	}
	target[length] = '\0';
	return length;
}

ssize_t sys_read_file(int dirfd, const char *path, char *bytes, size_t size)
{
	int fd = sys_open(dirfd, path, O_RDONLY | O_NONBLOCK, 0);
	ssize_t length = 0, got;

	if (fd < 0)
		return -1;
	while ((got = SYS(read, fd, (long)(bytes + length), (long)size - 1 - length)) > 0)
		length += got;
	sys_close(fd);
	bytes[length] = '\0';
	return got < 0 ? -1 : length;
}

void *sys_map_shared(int fd, off_t offset, size_t size)
{
	const long args[5] = { 0, (long)size, PROT_READ | PROT_WRITE, MAP_SHARED, fd };
	long address = call_kernel(SYS_mmap, args, offset);

	return address == -1 ? NULL : (void *)address;
}

int sys_sync(int dirfd, const char *path)
{
	int fd = sys_open(dirfd, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	int result = fd < 0 ? -1 : (int)SYS(fsync, fd);

	sys_close(fd);
	return result;
}

int sys_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			SYS(write, fd, (long)((const char *)bytes + done), (long)(size - done));

		if (written < 0 && errno != EINTR)
			return -1;
		if (written > 0)
			done += (size_t)written;
	}
	return 0;
}

int sys_list(int fd, char *buffer, size_t size, sys_visit *visit, void *context)
{
	ssize_t filled;

	while ((filled = SYS(getdents64, fd, (long)buffer, (long)size)) > 0) {
		for (ssize_t at = 0; at < filled;) {
			const char *name = buffer + at + offsetof(struct dirent64, d_name);
			uint64_t inode;
			unsigned short length;
			int result;

			memcpy(&inode, buffer + at + offsetof(struct dirent64, d_ino),
			       sizeof(inode));
			memcpy(&length, buffer + at + offsetof(struct dirent64, d_reclen),
			       sizeof(length));
			at += length;
			if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
				continue;
			result = visit(name, inode, context);
			if (result != 0)
				return result;
		}
	}
	return (int)filled;
}

static void lift_limit(int resource)
{
	struct rlimit limit = { 0 };

	if (SYS(prlimit64, 0, resource, 0, (long)&limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		SYS(prlimit64, 0, resource, (long)&limit);
	}
}

void sys_lift_limits(void)
{
	lift_limit(RLIMIT_NOFILE);
	lift_limit(RLIMIT_FSIZE);
}

int64_t sys_now(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

// libc reads the clock eight times faster, but finding it costs more than a few system calls.
int64_t sys_clock(clockid_t clock)
{
	static _Atomic(any_function) in_libc;
	static atomic_uint reads;
	any_function quick = in_libc;
	struct timespec now = { 0 };

	if (quick)
		((__typeof__(clock_gettime) *)quick)(clock, &now);
	else
		SYS(clock_gettime, clock, (long)&now);
	if (!quick && ++reads == SLOW_CLOCK_READS)
		in_libc = symbol_in_libc("clock_gettime");
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t sys_uptime(void)
{
	return sys_clock(CLOCK_BOOTTIME);
}

bool sys_time_is_over(struct statx_timestamp time, int64_t now)
{
	return sys_nanoseconds(time) < now - (time.tv_nsec ? FILE_TIME_STEP : COARSE_TIME_STEP);
}
