// SPDX-License-Identifier: MIT
#include "backends/trash/keep/openers.h"

#include "common/sys.h"

#include <errno.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/statfs.h>

// Up to this size a reader counts too: lock protocols check st_nlink.
#define LOCK_FILE_SIZE 65536

// Not in linux/magic.h before Linux 5.17.
#define CIFS_MAGIC 0xff534d42
#define SMB2_MAGIC 0xfe534d42

// NFSv4 and SMB answer EAGAIN for any file that the server has not delegated.
static bool refuses_all_leases(int fd)
{
	struct statfs volume;

	return SYS(fstatfs, fd, (long)&volume) == 0 &&
	       (volume.f_type == NFS_SUPER_MAGIC || (uint32_t)volume.f_type == CIFS_MAGIC ||
		(uint32_t)volume.f_type == SMB2_MAGIC);
}

enum openers openers_of(int dirfd, const char *name, int access)
{
	int fd = sys_open(dirfd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0);
	enum openers openers = OPENERS_UNKNOWN;

	if (fd < 0)
		return errno == EWOULDBLOCK || errno == EMFILE ? OPENERS_SOME : OPENERS_UNKNOWN;
	// If the file is opened before the close, the notice must be a signal that does no harm.
	SYS(fcntl, fd, F_SETSIG, SIGURG);
	if (SYS(fcntl, fd, F_SETLEASE, access == O_WRONLY ? F_RDLCK : F_WRLCK) == 0) {
		SYS(fcntl, fd, F_SETLEASE, F_UNLCK);
		openers = OPENERS_NONE;
	} else if (errno == EAGAIN && !refuses_all_leases(fd)) {
		openers = OPENERS_SOME;
	}
	sys_close(fd);
	return openers;
}

bool openers_forbid_link(int dirfd, const char *name, const struct statx *status)
{
	return openers_of(dirfd, name, status->stx_size <= LOCK_FILE_SIZE ? O_RDWR : O_WRONLY) ==
	       OPENERS_SOME;
}

bool openers_cannot_hide(int fd)
{
	struct statfs volume;

	return SYS(fstatfs, fd, (long)&volume) == 0 &&
	       (volume.f_type == EXT4_SUPER_MAGIC || volume.f_type == XFS_SUPER_MAGIC ||
		(uint32_t)volume.f_type == BTRFS_SUPER_MAGIC);
}
