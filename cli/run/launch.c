// SPDX-License-Identifier: MIT
#include "cli/run/launch.h"

#include "cli/run/descriptors.h"
#include "cli/run/job.h"
#include "cli/run/signals.h"
#include "common/sys.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static void take_over_signals(struct job *job)
{
	sigset_t all;

	// A blocked signal is queued even if it is ignored, and even for PID 1.
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &job->mask);
	// With SIGCHLD ignored, the kernel would throw the command's status away.
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &job->on_child);
}

int launch(char *const argv[], char *const envp[], const struct launch_hooks *hooks)
{
	static const struct launch_hooks no_hooks;
	struct job job = {
		.argv = argv,
		.envp = envp,
		.hooks = hooks ? hooks : &no_hooks,
		.leads_group = getpgrp() == getpid(),
		.front = getpid(),
		.reports = { -1, -1 },
		.questions = { -1, -1 },
		.channel = { -1, -1 },
		.any_signal = descriptor_lift(signal_watch(ANY_SIGNAL)),
		.child_signal = descriptor_lift(signal_watch(SIGCHLD)),
	};

	(void)fflush(NULL);
	take_over_signals(&job);
	if (job.any_signal < 0 || job.child_signal < 0 ||
	    line_open(&job.reports, SOCK_SEQPACKET) < 0 ||
	    line_open(&job.questions, SOCK_SEQPACKET) < 0)
		goto fail;

	// Should the minder be killed, the command falls to the front.
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	job.minder = fork();
	if (job.minder == 0)
		minder_run(&job);
	if (job.minder > 0)
		front_run(&job);
fail:
	line_close(&job.reports);
	line_close(&job.questions);
	sys_close(job.any_signal);
	sys_close(job.child_signal);
	job_restore_signals(&job);
	return -1;
}
