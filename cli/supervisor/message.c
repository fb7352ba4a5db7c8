// SPDX-License-Identifier: MIT
#include "cli/supervisor/message.h"

#include "cli/supervisor/inspect.h"
#include "common/sys.h"

#include <sys/socket.h>
#include <unistd.h>

static struct statx run_stderr;

void message_note_stderr(void)
{
	sys_stat(STDERR_FILENO, "", &run_stderr);
}

// Node gives its children one end of a socket pair, where others give a pipe.
static bool is_inherited_socket_pair(const struct caller *caller, int fd)
{
	struct sockaddr_storage address = { 0 };
	socklen_t length = sizeof(address), size = sizeof(struct ucred);
	struct ucred creator;

	return getpeername(fd, (struct sockaddr *)&address, &length) == 0 &&
	       address.ss_family == AF_UNIX && length == sizeof(sa_family_t) &&
	       getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &creator, &size) == 0 &&
	       creator.pid != caller->process->author.pid;
}

static bool is_stderr(const struct caller *caller, int fd)
{
	struct statx file, output;

	if (sys_stat(fd, "", &file) < 0)
		return false;
	if (S_ISCHR(file.stx_mode) || S_ISFIFO(file.stx_mode) || sys_same_inode(&file, &run_stderr))
		return true;
	if (sys_stat_following(caller->proc, "fd/1", &output) == 0 &&
	    sys_same_inode(&file, &output))
		return true;
	return is_inherited_socket_pair(caller, fd);
}

void message_send(const struct caller *caller, const char *line)
{
	int flags = inspect_descriptor_flags(caller->proc, STDERR_FILENO), process, fd;

	// An inherited descriptor is never close-on-exec.
	if (flags < 0 || flags & O_CLOEXEC || (flags & O_ACCMODE) == O_RDONLY)
		return;
	process = (int)SYS(pidfd_open, caller->process->author.pid, 0);
	fd = (int)SYS(pidfd_getfd, process, STDERR_FILENO, 0);
	// Containers often forbid pidfd_getfd.
	if (fd < 0)
		fd = sys_open(caller->proc, "fd/2", O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY, 0);
	if (is_stderr(caller, fd))
		sys_write_all(fd, line, strlen(line));
	sys_close(fd);
	sys_close(process);
}
