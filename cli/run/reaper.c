// SPDX-License-Identifier: MIT
// The minder adopts and reaps whatever the command leaves behind. It has a session of its own, so
// nothing aimed at the job or its terminal reaches it.
#include "cli/run/descriptors.h"
#include "cli/run/job.h"
#include "cli/run/signals.h"
#include "common/macros.h"
#include "common/sys.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct minder {
	struct job *job;
	bool front_gone, witness_gone, witness_killed, command_gone;
};

// Forks the witness, which forks the command.
static int start_command(struct job *job)
{
	struct line birth;
	pid_t outcome = -ECHILD;

	if (line_open(&job->channel, SOCK_STREAM) < 0 || line_open(&birth, SOCK_SEQPACKET) < 0)
		return -1;
	job->witness = fork();
	if (job->witness < 0)
		return -1;
	if (job->witness == 0) {
		close(job->channel.upper);
		witness_run(job, birth.lower);
	}
	setsid();
	close(birth.lower);
	recv(birth.upper, &outcome, sizeof(outcome), 0);
	if (outcome < 0) {
		waitpid(job->witness, NULL, 0);
		errno = -outcome;
		return -1;
	}
	job->command = outcome;
	return 0;
}

static void settle_in(const struct job *job)
{
	const int kept[] = { job->reports.lower, job->channel.upper, job->child_signal };

	job_report(job, REPORT_STARTED, 0);
	send(job->channel.upper, "", 1, MSG_NOSIGNAL);
	descriptors_keep_only(kept, COUNT_OF(kept));
	SYS(chdir, (long)"/");
	if (job->hooks->mind)
		job->hooks->mind(job->channel.upper, job->hooks->context);
	else
		close(job->channel.upper);
}

static int wait_status(const siginfo_t *end)
{
	return end->si_code == CLD_EXITED ? W_EXITCODE(end->si_status, 0) : end->si_status;
}

static void note_end(struct minder *minder, const siginfo_t *end)
{
	const struct job *job = minder->job;

	if (end->si_pid == job->witness && !minder->witness_gone) {
		minder->witness_gone = true;
		minder->witness_killed = end->si_code != CLD_EXITED;
	} else if (end->si_pid == job->command && !minder->command_gone) {
		minder->command_gone = true;
		job_report(job, REPORT_ENDED, wait_status(end));
	}
}

// Returns whether any child is left.
static bool reap(struct minder *minder)
{
	const struct job *job = minder->job;

	signal_take(SIGCHLD, NULL);
	for (;;) {
		siginfo_t change = { 0 };

		// Look before reaping: killed in between, the minder leaves the status to the
		// front.
		if (waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
			return false;
		if (change.si_pid == 0)
			break;
		note_end(minder, &change);
		waitpid(change.si_pid, NULL, WNOHANG | __WALL);
	}
	if (minder->witness_killed && !minder->command_gone) {
		siginfo_t stop = { 0 };

		if (waitid(P_PID, (id_t)job->command, &stop, WSTOPPED | WNOHANG) == 0 &&
		    stop.si_pid)
			job_report(job, REPORT_STOPPED_UNWITNESSED, stop.si_status);
	}
	return true;
}

static void await_command(struct minder *minder)
{
	const struct job *job = minder->job;
	struct pollfd events[] = {
		{ .fd = job->child_signal, .events = POLLIN },
		{ .fd = job->reports.lower }, // hangs up when the front dies
		{ .fd = (int)SYS(pidfd_open, job->command), .events = POLLIN },
	};
	struct pollfd *front = &events[1], *command = &events[2];
	int pidfd = command->fd;

	for (reap(minder); !minder->command_gone; reap(minder)) {
		// With both killed, the signal was for the whole group.
		if (minder->front_gone && minder->witness_killed)
			kill(job_has_second_group(job) ? -job->command : job->command, SIGKILL);
		poll(events, COUNT_OF(events), -1);

		// The witness deals with either death, unless SIGSTOP holds it.
		if ((front->revents || command->revents) && !minder->witness_gone)
			kill(job->witness, SIGCONT);
		if (front->revents) {
			minder->front_gone = true;
			front->fd = -1;
		}
		if (command->revents)
			command->fd = -1;
	}
	sys_close(pidfd);
}

void minder_run(struct job *job)
{
	const struct launch_hooks *hooks = job->hooks;
	struct minder minder = { .job = job };

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (start_command(job) < 0) {
		job_report(job, REPORT_FAILED, errno);
		_exit(EXIT_FAILURE);
	}
	settle_in(job);
	await_command(&minder);
	// A command can be killed while the job is stopped.
	if (getppid() == job->front)
		kill(job->front, SIGCONT);
	if (hooks->finish)
		hooks->finish(hooks->context);

	if (reap(&minder))
		job_report(job, REPORT_STAYING, 0);
	while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR)
		continue;
	if (hooks->leave)
		hooks->leave(hooks->context);
	_exit(EXIT_SUCCESS);
}
