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

void job_report(const struct job *job, enum report_kind kind, int value)
{
	struct report report = { kind, value, job->witness, job->command };

	send(job->reports.lower, &report, sizeof(report), MSG_NOSIGNAL);
}

void job_restore_signals(const struct job *job)
{
	sigaction(SIGCHLD, &job->on_child, NULL);
	sigprocmask(SIG_SETMASK, &job->mask, NULL);
}

bool job_has_second_group(const struct job *job)
{
	return job->leads_group && getpgid(job->command) == job->command;
}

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
	struct job job = {
		.argv = argv,
		.envp = envp,
		.hooks = hooks,
		.leads_group = getpgrp() == getpid(),
		.front = getpid(),
		.reports = { -1, -1 },
		.questions = { -1, -1 },
		.channel = { -1, -1 },
		.any_signal = descriptor_above_stdio(signal_watch(ANY_SIGNAL)),
		.child_signal = descriptor_above_stdio(signal_watch(SIGCHLD)),
	};

	(void)fflush(NULL);
	take_over_signals(&job);
	if (job.any_signal < 0 || job.child_signal < 0 ||
	    socket_pair_open(&job.reports, SOCK_SEQPACKET) < 0 ||
	    socket_pair_open(&job.questions, SOCK_SEQPACKET) < 0)
		goto fail;

	// Should the reaper be killed, the command falls to the front.
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	job.reaper = fork();
	if (job.reaper == 0)
		reaper_run(&job);
	if (job.reaper > 0)
		front_run(&job);
fail:
	socket_pair_close(&job.reports);
	socket_pair_close(&job.questions);
	sys_close(job.any_signal);
	sys_close(job.child_signal);
	job_restore_signals(&job);
	return -1;
}
