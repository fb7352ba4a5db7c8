// SPDX-License-Identifier: MIT
// The command's process, from fork to exec.
#include "cli/run/job.h"
#include "common/shown.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *explain(const char *name, int error)
{
	if (error != ENOENT)
		return strerror(error);
	if (!strchr(name, '/'))
		return "command not found";
	return access(name, F_OK) == 0 ? "its interpreter was not found" : strerror(error);
}

void command_run(const struct job *job)
{
	const char *name = job->argv[0];
	char go;
	int error;

	// The command may kill its whole group at once, so the minder must have left it.
	if (read(job->channel.lower, &go, 1) != 1)
		_exit(EXIT_CANNOT_RUN);
	if (job->hooks->prepare)
		job->hooks->prepare(job->channel.lower, job->hooks->context);
	job_restore_signals(job);

	// execvpe would search the old PATH.
	environ = (char **)job->envp;
	execvp(name, job->argv);
	error = errno;
	dprintf(STDERR_FILENO, "belay: %s: %s\n", shown(name), explain(name, error));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}
