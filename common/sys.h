// SPDX-License-Identifier: MIT
// belay's private route to the kernel. Each call carries SYS_MARK_KEPT in its unused sixth
// argument, so neither libbelay.so nor the supervisor looks at it, and no other preloaded library
// (fakeroot, say) answers in the kernel's place. None is a cancellation point. All fail as libc
// does.
//
// Nothing destroyed this way is kept: use it on belay's own files, or after keeping.
#ifndef BELAY_SYS_H
#define BELAY_SYS_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/types.h>

enum sys_mark {
	SYS_MARK_KEPT = 0x6b1ea7c1,  // dealt with: let it through
	SYS_MARK_KEEP = 0x6b1ea7c2,  // the supervisor must keep this, or refuse it
	SYS_MARK_PROBE = 0x6b1ea7c3, // the supervisor's filter answers SYS_PROBE_ERRNO
	SYS_MARK_LIST = 0x6b1ea7c4,  // the library filters this listing itself
};
#define SYS_PROBE_ERRNO ENOANO

// Not even root may remove or overwrite a file that has one of these attributes.
#define SYS_FROZEN (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND)
// The kernel follows no more links in one path.
#define SYS_MOST_LINKS 40

#define NS_PER_SECOND INT64_C(1000000000)

long sys_marked(enum sys_mark mark, long number, const long args[5]);

// SYS(fchmod, fd, mode): any call of up to five arguments. Cast pointers to long.
#define SYS(name, ...) sys_marked(SYS_MARK_KEPT, SYS_##name, (const long[5]){ __VA_ARGS__ })

// Whether this process runs under the supervisor's filter. Keeps errno.
bool sys_supervised(void);

// Whether an address that a program has passed can be read without a crash. Keeps errno.
bool sys_can_read(const void *address);
// Succeeds if it holds a whole path. EFAULT or ENAMETOOLONG: no call will take it. Any other
// error tells nothing.
int sys_check_path(const char *address);

// Adds O_CLOEXEC.
int sys_open(int dirfd, const char *path, int flags, mode_t mode);
// Accepts -1 and keeps errno, for use in clean-up.
void sys_close(int fd);
// Does not follow a final link. An empty path means dirfd itself.
int sys_stat(int dirfd, const char *path, struct statx *status);
int sys_stat_following(int dirfd, const char *path, struct statx *status);
int sys_access(int dirfd, const char *path, int mode);
int sys_chmod(int dirfd, const char *path, mode_t mode);
// Does not follow a final link.
int sys_set_mtime(int dirfd, const char *path, int64_t nanoseconds);
// The directory gets exactly this mode, whatever the umask.
int sys_mkdir(int dirfd, const char *path, mode_t mode);
int sys_link(int from_dirfd, const char *from, int to_dirfd, const char *to);
// RENAME_NOREPLACE works on every file system, but is not atomic on those that lack it.
int sys_rename(int from_dirfd, const char *from, int to_dirfd, const char *to, unsigned flags);
int sys_unlink(int dirfd, const char *path, int flags);
// Ends the target with a NUL, or fails with ENAMETOOLONG.
ssize_t sys_readlink(int dirfd, const char *path, char *target, size_t size);
// Reads up to size - 1 bytes from the start of a file, and ends them with a NUL.
ssize_t sys_read_file(int dirfd, const char *path, char *bytes, size_t size);
int sys_write_all(int fd, const void *bytes, size_t size);
// Maps part of a file for reading and writing. NULL on failure.
void *sys_map_shared(int fd, off_t offset, size_t size);
// fsync for a file or a directory, by name.
int sys_sync(int dirfd, const char *path);

static inline long sys_pread(int fd, void *bytes, uint64_t size, uint64_t offset)
{
	return SYS(pread64, fd, (long)bytes, (long)size, (long)offset);
}

// Calls visit for each name in an open directory but "." and "..", until it returns other than 0.
// Returns that value, 0 at the end, or -1.
typedef int sys_visit(const char *name, uint64_t inode, void *context);
int sys_list(int fd, char *buffer, size_t size, sys_visit *visit, void *context);

// Raises the soft limits on open files and on file size to the hard ones.
void sys_lift_limits(void);

// Nanoseconds since 1970.
int64_t sys_now(void);
// Nanoseconds since boot. Never steps, whatever is done to the clock.
int64_t sys_uptime(void);
// Any clock as the kernel has it, whatever a preloaded library tells the program.
int64_t sys_clock(clockid_t clock);
// File times move in steps, and within one a second change leaves no trace. Whether that step is
// over.
bool sys_time_is_over(struct statx_timestamp time, int64_t now);

static inline int64_t sys_nanoseconds(struct statx_timestamp time)
{
	return (int64_t)((uint64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec);
}

static inline uint64_t sys_device(const struct statx *status)
{
	return (uint64_t)status->stx_dev_major << 32 | status->stx_dev_minor;
}

static inline bool sys_same_inode(const struct statx *a, const struct statx *b)
{
	return a->stx_ino == b->stx_ino && sys_device(a) == sys_device(b);
}

// Whether a link or a rename between two directories can be expected to work.
static inline bool sys_same_mount(const struct statx *a, const struct statx *b)
{
	return a->stx_mnt_id == b->stx_mnt_id && sys_device(a) == sys_device(b);
}

#endif
