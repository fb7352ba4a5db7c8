// SPDX-License-Identifier: MIT
#include "common/capture.h"

#include "common/sys.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start(const char *const argv[], int output)
{
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	errno = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return errno ? -1 : child;
}

// Closes fd.
static char *read_to_end(int fd)
{
	FILE *stream = fdopen(fd, "r");
	char *output = NULL;
	size_t size = 0;

	if (!stream) {
		sys_close(fd);
		return NULL;
	}
	if (getdelim(&output, &size, '\0', stream) < 0) {
		free(output);
		output = feof(stream) ? strdup("") : NULL;
	}
	fclose(stream);
	return output;
}

char *capture_output(const char *const argv[])
{
	int ends[2], status = -1;
	char *output;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return NULL;
	child = start(argv, ends[1]);
	sys_close(ends[1]);
	output = read_to_end(ends[0]);
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	if (status == 0)
		return output;
	free(output);
	return NULL;
}
