// SPDX-License-Identifier: MIT
#include "common/message.h"

#include "common/proc.h"
#include "common/sys.h"

#include <sys/socket.h>
#include <unistd.h>

static struct statx run_stderr;

void message_note_stderr(void)
{
	sys_stat(STDERR_FILENO, "", &run_stderr);
}

// Node gives its children one end of a socket pair, where others give a pipe.
static bool is_inherited_socket_pair(pid_t pid, int fd)
{
	struct sockaddr_storage address = { 0 };
	socklen_t length = sizeof(address), size = sizeof(struct ucred);
	struct ucred creator;

	return getpeername(fd, (struct sockaddr *)&address, &length) == 0 &&
	       address.ss_family == AF_UNIX && length == sizeof(sa_family_t) &&
	       getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &creator, &size) == 0 && creator.pid != pid;
}

static bool is_stderr(pid_t pid, int proc, int fd)
{
	struct statx file, output;

	if (sys_stat(fd, "", &file) < 0)
		return false;
	if (S_ISCHR(file.stx_mode) || S_ISFIFO(file.stx_mode) || sys_same_inode(&file, &run_stderr))
		return true;
	if (sys_stat_following(proc, "fd/1", &output) == 0 && sys_same_inode(&file, &output))
		return true;
	return is_inherited_socket_pair(pid, fd);
}

void message_send(pid_t pid, int proc, const char *line)
{
	int flags = proc_descriptor_flags(proc, STDERR_FILENO), process, fd;

	// An inherited descriptor is never close-on-exec.
	if (flags < 0 || flags & O_CLOEXEC || (flags & O_ACCMODE) == O_RDONLY)
		return;
	process = (int)SYS(pidfd_open, pid, 0);
	fd = (int)SYS(pidfd_getfd, process, STDERR_FILENO, 0);
	// Containers often forbid pidfd_getfd.
	if (fd < 0)
		fd = sys_open(proc, "fd/2", O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY, 0);
	if (is_stderr(pid, proc, fd))
		sys_write_all(fd, line, strlen(line));
	sys_close(fd);
	sys_close(process);
}
