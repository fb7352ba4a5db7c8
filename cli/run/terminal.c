// SPDX-License-Identifier: MIT
#include "cli/run/terminal.h"

#include "common/sys.h"

#include <unistd.h>

// Never kept open: the other side must see the command close it.
static int open_terminal(void)
{
	return sys_open(AT_FDCWD, "/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK, 0);
}

static pid_t foreground_group(void)
{
	int terminal = open_terminal();
	pid_t group = terminal < 0 ? -1 : tcgetpgrp(terminal);

	sys_close(terminal);
	return group;
}

bool terminal_belongs_to(pid_t group)
{
	return foreground_group() == group;
}

bool terminal_is_commands_alone(const struct job *job)
{
	struct stat output;

	if (!job->leads_group || foreground_group() < 0)
		return false;
	// ksh builds its pipelines from sockets.
	return fstat(STDOUT_FILENO, &output) < 0 ||
	       !(S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
}

bool terminal_hand_on(const struct job *job)
{
	int terminal;
	bool handed;

	if (!job_has_second_group(job))
		return false;
	terminal = open_terminal();
	handed = terminal >= 0 && tcgetpgrp(terminal) == job->front &&
		 tcsetpgrp(terminal, job->command) == 0;
	sys_close(terminal);
	return handed;
}
