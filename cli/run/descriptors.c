// SPDX-License-Identifier: MIT
#include "cli/run/descriptors.h"

#include "common/sys.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

int descriptor_lift(int fd)
{
	int lifted;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	lifted = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	sys_close(fd);
	return lifted;
}

void descriptors_keep_only(const int kept[], size_t count)
{
	int fd = 0;

	for (size_t passed = 0; passed < count; fd++) {
		size_t before = passed;

		for (size_t i = 0; i < count; i++)
			passed += kept[i] == fd;
		if (passed == before)
			close(fd);
	}
	closefrom(fd);

	// Or a stray message would land in whichever file is opened next.
	if (sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0) == STDIN_FILENO) {
		fcntl(STDIN_FILENO, F_SETFD, 0);
		dup2(STDIN_FILENO, STDOUT_FILENO);
		dup2(STDIN_FILENO, STDERR_FILENO);
	}
}

int line_open(struct line *line, int type)
{
	int ends[2];

	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	line->upper = descriptor_lift(ends[0]);
	line->lower = descriptor_lift(ends[1]);
	if (line->upper < 0 || line->lower < 0) {
		line_close(line);
		return -1;
	}
	return 0;
}

void line_close(struct line *line)
{
	sys_close(line->upper);
	sys_close(line->lower);
	*line = (struct line){ -1, -1 };
}
