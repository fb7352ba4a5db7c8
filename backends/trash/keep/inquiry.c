// SPDX-License-Identifier: MIT
#include "backends/trash/keep/inquiry.h"

#include "backends/trash/keep/settings.h"
#include "common/in-child.h"
#include "common/path.h"
#include "common/sys.h"

#include <errno.h>
#include <unistd.h>

static int find_program(const struct inquiry *inquiry, struct text *program)
{
	char link[FD_PATH_SIZE], self[PATH_MAX];
	int fd = sys_open(AT_FDCWD, inquiry->self_path, O_PATH, 0);
	bool real = sys_readlink(AT_FDCWD, path_of_fd(link, fd), self, sizeof(self)) > 0;

	sys_close(fd);
	return installed_find(program, PART_PROGRAM, inquiry->self,
			      real ? self : inquiry->self_path);
}

static int ask(void *context)
{
	const struct inquiry *inquiry = context;
	const struct inquiry_homes *homes = inquiry->homes;
	const char *argv[] = { "belay", "env", "--settings", NULL };
	const char *envp[] = { homes->assignments[0], homes->assignments[1], homes->assignments[2],
			       NULL };
	char buffer[PATH_MAX], *answer = inquiry->answer;
	const char *end = answer + SETTINGS_SIZE - 1;
	struct text program = TEXT_OVER(buffer);
	int ends[2];
	long child, got;

	// The process may have used up its descriptors.
	SYS(close_range, STDERR_FILENO + 1, UINT_MAX);
	if (!inquiry->has_stderr)
		sys_close(STDERR_FILENO);
	// With 0 and 1 closed, the pipe's writing end is standard output.
	sys_close(STDIN_FILENO);
	sys_close(STDOUT_FILENO);
	if (find_program(inquiry, &program) < 0 || SYS(pipe2, (long)ends, 0) < 0)
		return errno;
	child = in_child_spawn(buffer, argv, envp);
	if (child < 0)
		return errno;
	sys_close(STDOUT_FILENO);
	while ((got = SYS(read, STDIN_FILENO, (long)answer, end - answer)) > 0)
		answer += got;
	SYS(wait4, child, 0, 0);
	return 0;
}

int inquiry_make(struct inquiry *inquiry)
{
	return in_child(ask, inquiry);
}
