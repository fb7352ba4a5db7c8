// SPDX-License-Identifier: MIT
#include "common/copy.h"

#include "common/path.h"
#include "common/sys.h"

#include <errno.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"
#define DEFAULT_LIST "system.posix_acl_default"
#define SMALL_COPY ((uint64_t)16 * 1024)
#define LARGE_COPY ((uint64_t)16 * 1024 * 1024)

static int open_noatime(int dirfd, const char *name)
{
	const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
	int fd = sys_open(dirfd, name, flags | O_NOATIME, 0);

	// O_NOATIME is for the owner alone.
	return fd < 0 && errno == EPERM ? sys_open(dirfd, name, flags, 0) : fd;
}

int copy_open_source(int dirfd, const char *name, const struct statx *status)
{
	int fd = open_noatime(dirfd, name);

	if (fd >= 0 || errno != EACCES)
		return fd;
	if (sys_chmod(dirfd, name, status->stx_mode | S_IRUSR) < 0) {
		errno = EACCES;
		return -1;
	}
	fd = open_noatime(dirfd, name);
	sys_chmod(dirfd, name, status->stx_mode);
	return fd;
}

// Writes at the position of `to`.
static int copy_range(int from, int to, off_t start, off_t end)
{
	while (start < end) {
		long sent = SYS(sendfile, to, from, (long)&start, end - start);

		if (sent == 0)
			break;
		if (sent < 0 && errno != EINTR)
			return -1;
	}
	return 0;
}

// A large copy that cannot fit must not fill the volume first, and fail other programs' writes.
static bool has_room(int to, const struct statx *status)
{
	uint64_t needed = MIN(status->stx_size, status->stx_blocks * 512);
	struct statfs volume;

	return needed < LARGE_COPY || SYS(fstatfs, to, (long)&volume) < 0 || volume.f_blocks == 0 ||
	       needed / (uint64_t)volume.f_bsize < volume.f_bavail;
}

static int copy_or_clone(int from, int to, uint64_t limit, bool *was_cloned)
{
	struct statx status;
	off_t size, data, hole = 0;

	*was_cloned = limit != COPY_NO_BYTES && SYS(ioctl, to, FICLONE, from) == 0;
	if (limit == COPY_NO_BYTES || *was_cloned)
		return 0;
	if (sys_stat(from, "", &status) < 0)
		return -1;
	if (status.stx_size > limit && status.stx_blocks > limit / 512) {
		errno = COPY_OVER_LIMIT;
		return -1;
	}
	if (!has_room(to, &status)) {
		errno = ENOSPC;
		return -1;
	}
	size = (off_t)status.stx_size;
	while (hole < size) {
		data = SYS(lseek, from, hole, SEEK_DATA);
		hole = data < 0 ? -1 : SYS(lseek, from, data, SEEK_HOLE);
		if (hole < 0 && errno == ENXIO)
			break;
		if (hole < 0 || SYS(lseek, to, data, SEEK_SET) < 0 ||
		    copy_range(from, to, data, hole < size ? hole : size) < 0)
			return -1;
	}
	return (int)SYS(ftruncate, to, size);
}

int copy_bytes(int from, int to, uint64_t limit)
{
	return copy_or_clone(from, to, limit, &(bool){ false });
}

// An attribute that this user or this file system may not have is left out.
static bool is_unsupported(int error)
{
	return error == ENOTSUP || error == EPERM || error == EACCES || error == ENODATA ||
	       error == EINVAL;
}

// The right to read is checked anew for an attribute, however the file was opened.
static long read_attribute(int fd, const char *name, char *value, size_t size)
{
	long length = SYS(fgetxattr, fd, (long)name, (long)value, (long)size);
	struct statx status;

	if (length >= 0 || errno != EACCES || sys_stat(fd, "", &status) < 0 ||
	    SYS(fchmod, fd, (status.stx_mode & ALLPERMS) | S_IRUSR) < 0)
		return length;
	length = SYS(fgetxattr, fd, (long)name, (long)value, (long)size);
	SYS(fchmod, fd, status.stx_mode & ALLPERMS);
	return length;
}

static int copy_attribute(int from, int to, const char *name, struct copy_space *space)
{
	long length = read_attribute(from, name, space->value, sizeof(space->value));

	if (length >= 0 && SYS(fsetxattr, to, (long)name, (long)space->value, length) == 0)
		return 0;
	return is_unsupported(errno) ? 0 : -1;
}

void copy_disinherit(int fd)
{
	SYS(fremovexattr, fd, (long)ACCESS_LIST);
	SYS(fremovexattr, fd, (long)DEFAULT_LIST);
}

// Returns 1 if that may have changed the mode.
static int copy_attributes(int from, int to, mode_t to_mode, struct copy_space *space)
{
	long size = SYS(flistxattr, from, (long)space->names, sizeof(space->names));

	if (size < 0 && !is_unsupported(errno))
		return -1;
	if (SYS(flistxattr, to, 0, 0) != 0)
		copy_disinherit(to);
	// Attributes need the right to write, which the umask may have taken.
	if (size > 0 && !(to_mode & S_IWUSR))
		SYS(fchmod, to, (to_mode & ALLPERMS) | S_IWUSR);
	for (const char *name = space->names; name - space->names < size; name += strlen(name) + 1)
		if (strcmp(name, ACCESS_LIST) != 0 && copy_attribute(from, to, name, space) < 0)
			return -1;
	// Last, since it sets the mode, which may take away the right to write the others.
	if (size > 0 && copy_attribute(from, to, ACCESS_LIST, space) < 0)
		return -1;
	return size > 0;
}

bool copy_has_bytes(int original, int copy, struct copy_space *space)
{
	for (;;) {
		long length = SYS(read, original, (long)space->names, sizeof(space->names));

		if (length < 0 ||
		    SYS(read, copy, (long)space->value, sizeof(space->names)) != length)
			return false;
		if (length == 0 || memcmp(space->names, space->value, (size_t)length) != 0)
			return length == 0;
	}
}

void copy_strip(int fd, struct copy_space *space)
{
	long size = SYS(flistxattr, fd, (long)space->names, sizeof(space->names));

	for (const char *name = space->names; name - space->names < size; name += strlen(name) + 1)
		if (strncmp(name, "user.", strlen("user.")) == 0)
			SYS(fremovexattr, fd, (long)name);
}

bool copy_has_attributes(int original, int copy, struct copy_space *space)
{
	long size = SYS(flistxattr, original, (long)space->names, sizeof(space->names));
	const size_t half = sizeof(space->value) / 2;
	char *ours = space->value, *theirs = ours + half;

	for (const char *name = space->names; name - space->names < size;
	     name += strlen(name) + 1) {
		long length = read_attribute(original, name, ours, half);

		if (length < 0 || read_attribute(copy, name, theirs, half) != length ||
		    memcmp(ours, theirs, (size_t)length) != 0)
			return false;
	}
	return true;
}

static void copy_times(int fd, const char *name, const struct statx *status)
{
	const struct timespec times[] = { { status->stx_atime.tv_sec, status->stx_atime.tv_nsec },
					  { status->stx_mtime.tv_sec, status->stx_mtime.tv_nsec } };

	SYS(utimensat, fd, (long)name, (long)times, name ? AT_SYMLINK_NOFOLLOW : 0);
}

int copy_metadata(int from, int to, const struct statx *status, struct copy_space *space)
{
	mode_t mode = status->stx_mode & ALLPERMS;
	struct statx target;
	int copied;

	if (sys_stat(to, "", &target) < 0)
		return -1;
	// Set-ID bits must not pass to another owner.
	if ((target.stx_uid != status->stx_uid || target.stx_gid != status->stx_gid) &&
	    SYS(fchown, to, status->stx_uid, status->stx_gid) < 0) {
		mode &= ~(mode_t)S_ISUID;
		if (SYS(fchown, to, -1, status->stx_gid) < 0)
			mode &= ~(mode_t)S_ISGID;
	}
	copied = copy_attributes(from, to, target.stx_mode, space);
	if (copied < 0)
		return -1;
	// A change of owner clears the set-ID bits.
	if (copied || (target.stx_mode & ALLPERMS) != (mode & ACCESSPERMS) || mode & ~ACCESSPERMS)
		SYS(fchmod, to, mode);
	copy_times(to, NULL, status);
	return 0;
}

static int create(int dirfd, const char *name, mode_t mode)
{
	if (!S_ISDIR(mode))
		return sys_open(dirfd, name, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
	if (sys_mkdir(dirfd, name, S_IRWXU) < 0)
		return -1;
	return sys_open(dirfd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
}

// For a small file, trying to clone it and searching for holes would cost more than its bytes.
static int fill(int source, int copy, const struct statx *status, uint64_t limit, bool *was_cloned)
{
	if (status->stx_size > MIN(SMALL_COPY, limit) || limit == COPY_NO_BYTES ||
	    status->stx_size > status->stx_blocks * 512)
		return copy_or_clone(source, copy, limit, was_cloned);
	*was_cloned = false;
	return copy_range(source, copy, 0, (off_t)status->stx_size);
}

static int copy_node(int from_dirfd, const char *from, int to_dirfd, const char *to,
		     const struct statx *status, struct copy_space *space)
{
	if (S_ISLNK(status->stx_mode)) {
		if (sys_readlink(from_dirfd, from, space->value, sizeof(space->value)) < 0 ||
		    SYS(symlinkat, (long)space->value, to_dirfd, (long)to) < 0)
			return -1;
	} else {
		long device = (long)makedev(status->stx_rdev_major, status->stx_rdev_minor);

		if (SYS(mknodat, to_dirfd, (long)to, status->stx_mode, device) < 0)
			return -1;
		sys_chmod(to_dirfd, to, status->stx_mode);
	}
	SYS(fchownat, to_dirfd, (long)to, status->stx_uid, status->stx_gid, AT_SYMLINK_NOFOLLOW);
	copy_times(to_dirfd, to, status);
	return 0;
}

int copy_entry(int from_dirfd, const char *from, int to_dirfd, const char *to, uint64_t limit,
	       struct copy_space *space)
{
	struct statx status;
	int source, copy, result = -1;

	if (sys_stat(from_dirfd, from, &status) < 0)
		return -1;
	if (!S_ISREG(status.stx_mode) && !S_ISDIR(status.stx_mode))
		return copy_node(from_dirfd, from, to_dirfd, to, &status, space);
	source = copy_open_source(from_dirfd, from, &status);
	copy = source < 0 ? -1 : create(to_dirfd, to, status.stx_mode);
	if (copy >= 0 && (S_ISDIR(status.stx_mode) ||
			  fill(source, copy, &status, limit, &space->was_cloned) == 0))
		result = copy_metadata(source, copy, &status, space);
	sys_close(source);
	// A network file system may report a failed write only now.
	if (copy >= 0 && SYS(close, copy) < 0)
		result = -1;
	if (copy >= 0 && result < 0)
		copy_remove(to_dirfd, to, status.stx_mode);
	return result;
}

int copy_atomically(int from_dirfd, const char *from, const struct statx *status, int to_dirfd,
		    const char *to, struct copy_space *space)
{
	struct text directory = TEXT_OVER(space->names);
	char path[FD_PATH_SIZE];
	int source, copy, result = -1;

	text_add_bytes(&directory, to, path_dir_length(to));
	copy = sys_open(to_dirfd, directory.bytes, O_WRONLY | O_TMPFILE,
			status->stx_mode & ACCESSPERMS);
	source = copy < 0 ? -1 : copy_open_source(from_dirfd, from, status);
	if (source >= 0 && fill(source, copy, status, COPY_UNLIMITED, &space->was_cloned) == 0 &&
	    copy_metadata(source, copy, status, space) == 0)
		result = (int)SYS(linkat, AT_FDCWD, (long)path_of_fd(path, copy), to_dirfd,
				  (long)to, AT_SYMLINK_FOLLOW);
	sys_close(source);
	sys_close(copy);
	return result;
}

void copy_remove(int dirfd, const char *name, mode_t mode)
{
	int saved = errno;

	sys_unlink(dirfd, name, S_ISDIR(mode) ? AT_REMOVEDIR : 0);
	errno = saved;
}
