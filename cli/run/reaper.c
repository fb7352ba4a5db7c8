// SPDX-License-Identifier: MIT
// The reaper adopts and reaps whatever the command leaves behind. It has a session of its own, so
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

struct reaper {
	struct job *job;
	bool front_gone, witness_gone, witness_killed, command_gone;
};

// Forks the witness, which forks the command.
static int start_command(struct job *job)
{
	struct socket_pair birth;
	pid_t outcome = -ECHILD;

	if (socket_pair_open(&job->channel, SOCK_STREAM) < 0 ||
	    socket_pair_open(&birth, SOCK_SEQPACKET) < 0)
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

static void detach(const struct job *job)
{
	const int kept[] = { job->reports.lower, job->channel.upper, job->child_signal };

	job_report(job, REPORT_STARTED, 0);
	send(job->channel.upper, "", 1, MSG_NOSIGNAL);
	descriptors_keep_only(kept, COUNT_OF(kept));
	SYS(chdir, (long)"/");
	job->hooks->start(job->channel.upper, job->hooks->context);
}

static int wait_status(const siginfo_t *end)
{
	return end->si_code == CLD_EXITED ? W_EXITCODE(end->si_status, 0) : end->si_status;
}

static void note_end(struct reaper *reaper, const siginfo_t *end)
{
	const struct job *job = reaper->job;

	if (end->si_pid == job->witness && !reaper->witness_gone) {
		reaper->witness_gone = true;
		reaper->witness_killed = end->si_code != CLD_EXITED;
	} else if (end->si_pid == job->command && !reaper->command_gone) {
		reaper->command_gone = true;
		job_report(job, REPORT_ENDED, wait_status(end));
	}
}

// Returns whether any child is left.
static bool reap(struct reaper *reaper)
{
	const struct job *job = reaper->job;

	signal_take(SIGCHLD, NULL);
	for (;;) {
		siginfo_t change = { 0 };

		// Peek before reaping: killed in between, the reaper leaves the status to the
		// front.
		if (waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
			return false;
		if (change.si_pid == 0)
			break;
		note_end(reaper, &change);
		waitpid(change.si_pid, NULL, WNOHANG | __WALL);
	}
	if (reaper->witness_killed && !reaper->command_gone) {
		siginfo_t stop = { 0 };

		if (waitid(P_PID, (id_t)job->command, &stop, WSTOPPED | WNOHANG) == 0 &&
		    stop.si_pid)
			job_report(job, REPORT_STOPPED_UNWITNESSED, stop.si_status);
	}
	return true;
}

static void await_command(struct reaper *reaper)
{
	const struct job *job = reaper->job;
	struct pollfd events[] = {
		{ .fd = job->child_signal, .events = POLLIN },
		{ .fd = job->reports.lower }, // hangs up when the front dies
		{ .fd = (int)SYS(pidfd_open, job->command), .events = POLLIN },
	};
	struct pollfd *front = &events[1], *command = &events[2];
	int pidfd = command->fd;

	for (reap(reaper); !reaper->command_gone; reap(reaper)) {
		// With both killed, the signal was for the whole group.
		if (reaper->front_gone && reaper->witness_killed)
			kill(job_has_second_group(job) ? -job->command : job->command, SIGKILL);
		poll(events, COUNT_OF(events), -1);

		// The witness deals with either death, unless SIGSTOP holds it.
		if ((front->revents || command->revents) && !reaper->witness_gone)
			kill(job->witness, SIGCONT);
		if (front->revents) {
			reaper->front_gone = true;
			front->fd = -1;
		}
		if (command->revents)
			command->fd = -1;
	}
	sys_close(pidfd);
}

void reaper_run(struct job *job)
{
	const struct launch_hooks *hooks = job->hooks;
	struct reaper reaper = { .job = job };

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (start_command(job) < 0) {
		job_report(job, REPORT_FAILED, errno);
		_exit(EXIT_FAILURE);
	}
	detach(job);
	await_command(&reaper);
	// A command can be killed while the job is stopped.
	if (getppid() == job->front)
		kill(job->front, SIGCONT);
	hooks->finish(hooks->context);

	if (reap(&reaper))
		job_report(job, REPORT_STAYING, 0);
	while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR)
		continue;
	hooks->leave(hooks->context);
	_exit(EXIT_SUCCESS);
}
