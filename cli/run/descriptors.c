// SPDX-License-Identifier: MIT
#include "cli/run/descriptors.h"

#include "common/sys.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

int descriptor_above_stdio(int fd)
{
	int moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	sys_close(fd);
	return moved;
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

void daemonize(const char *name)
{
	sigset_t none;

	setsid();
	descriptors_keep_only(NULL, 0);
	SYS(chdir, (long)"/");
	prctl(PR_SET_NAME, name);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	sys_lift_limits();
}

int socket_pair_open(struct socket_pair *pair, int type)
{
	int ends[2];

	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	pair->upper = descriptor_above_stdio(ends[0]);
	pair->lower = descriptor_above_stdio(ends[1]);
	if (pair->upper < 0 || pair->lower < 0) {
		socket_pair_close(pair);
		return -1;
	}
	return 0;
}

void socket_pair_close(struct socket_pair *pair)
{
	sys_close(pair->upper);
	sys_close(pair->lower);
	*pair = (struct socket_pair){ -1, -1 };
}
