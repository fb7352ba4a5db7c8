// SPDX-License-Identifier: MIT
#include "cli/run/job.h"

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
