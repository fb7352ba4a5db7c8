// SPDX-License-Identifier: MIT
// The front is the process that the caller takes for the command. It passes signals inwards, and
// stops and the exit status outwards.
#include "cli/run/descriptors.h"
#include "cli/run/job.h"
#include "cli/run/signals.h"
#include "cli/run/witness.h"
#include "common/macros.h"
#include "common/sys.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_SIGNAL_BASE 128
#define FIRST_POLL_MS 8
#define SLOWEST_POLL_MS 1000

struct front {
	const struct job *job;
	int stop;          // the signal of a stop that is still to be mirrored, or 0
	int mirrored;      // the same for one that was, until the SIGCONT that ends it
	bool had_terminal; // at that stop, the command's own group was in the foreground
	sigset_t merged;   // pending here, but the witness may have counted it with the one before
	bool unwitnessed;  // the witness was killed
	int poll_ms;       // until the next check for a second group, or -1
	bool ended, reaper_done;
	int status;
};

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

// Whether the job has a terminal, and no pipeline that may need it too.
static bool is_sole_terminal_user(const struct job *job)
{
	struct stat output;

	if (!job->leads_group || foreground_group() < 0)
		return false;
	// ksh builds its pipelines from sockets.
	return fstat(STDOUT_FILENO, &output) < 0 ||
	       !(S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
}

// A shell gives the terminal to the front's group, which would leave a command that has made a
// second group, as timeout does, in the background. Returns whether that group was given it.
static bool give_terminal(const struct job *job)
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

static bool came_to_group(struct front *front, const siginfo_t *signal)
{
	int number = signal->si_signo;
	bool merged = sigismember(&front->merged, number) == 1;
	enum answer answer;

	// Only kill and the kernel signal groups, and the witness uses up its own SIGCHLD.
	if ((signal->si_code != SI_USER && signal->si_code != SI_KERNEL) || number == SIGCHLD)
		return false;
	answer = witness_saw(front->job, signal);
	sigdelset(&front->merged, number);
	if (answer != ANSWER_NO && number < SIGRTMIN && signal_is_pending(number))
		sigaddset(&front->merged, number);
	return answer == ANSWER_YES || merged;
}

static void deliver(const struct job *job, const siginfo_t *signal, bool to_group)
{
	if (signal->si_code == SI_QUEUE)
		sigqueue(job->command, signal->si_signo, signal->si_value);
	else if (!to_group)
		kill(job->command, signal->si_signo);
	else if (job_has_second_group(job))
		kill(-job->command, signal->si_signo);
}

static void forward_continue(struct front *front, const siginfo_t *signal, bool to_group)
{
	const struct job *job = front->job;
	int undone = front->mirrored;

	front->mirrored = 0;
	if (front->had_terminal && give_terminal(job))
		front->had_terminal = false;
	if (signal->si_pid == job->witness || signal->si_pid == job->reaper)
		return;

	if (!to_group && signal_stop_is_pending()) {
		// It is cancelled, so the command may still be stopped from before.
		if (!front->stop)
			front->stop = undone;
	} else if (undone && !job_has_second_group(job) && getpgid(job->command) != getpgrp()) {
		// The front's group was stopped on behalf of a command outside it.
		kill(job->command, SIGCONT);
	} else {
		deliver(job, signal, to_group);
	}
}

static void forward_stop(const struct job *job, const siginfo_t *signal, bool to_group)
{
	if (signal_is_pending(SIGCONT))
		return;
	deliver(job, signal, to_group);
	// A SIGCONT to the group may have reached the command just ahead of the stop.
	if (!to_group && signal_is_pending(SIGCONT))
		kill(job->command, SIGCONT);
}

// SIGCONT and the stop signals cancel each other while pending. When the newer one has wiped out
// the witness's copy of the older, passing that on would undo the newer.
static void forward(struct front *front, const siginfo_t *signal)
{
	bool to_group = came_to_group(front, signal);

	if (signal->si_signo == SIGCONT)
		forward_continue(front, signal, to_group);
	else if (signal_is_stop(signal->si_signo))
		forward_stop(front->job, signal, to_group);
	else
		deliver(front->job, signal, to_group);
}

static bool resume_with_terminal(const struct job *job)
{
	return give_terminal(job) && kill(-job->command, SIGCONT) == 0;
}

// Nothing announces a new group, nor that a child of the command has stopped for the terminal.
static void poll_for_second_group(struct front *front)
{
	if (!front->ended)
		resume_with_terminal(front->job);
	front->poll_ms = MIN(2 * front->poll_ms, SLOWEST_POLL_MS);
}

static void mirror_stop(struct front *front)
{
	const struct job *job = front->job;
	int number = front->stop;

	front->stop = 0;
	if ((number == SIGTTIN || number == SIGTTOU) && resume_with_terminal(job))
		return;
	front->had_terminal |= foreground_group() == job->command;

	// Raised before the question, so that any SIGCONT from now on cancels it.
	if (number != SIGSTOP || front->unwitnessed)
		(void)raise(number);
	front->mirrored = 0;
	if (front->unwitnessed || witness_confirm_stop(job, number))
		front->mirrored = number;
	if (number == SIGSTOP)
		return;
	if (front->mirrored)
		signal_deliver(number);
	else
		signal_take(number, NULL);
}

static void note_stop(struct front *front, int signal, bool witnessed)
{
	front->stop = signal;
	front->unwitnessed = !witnessed;
}

static void note_end(struct front *front, int status)
{
	front->ended = true;
	front->status = status;
}

// Returns whether the socket is still open.
static bool read_reports(struct front *front)
{
	struct report report;
	ssize_t got;

	while ((got = recv(front->job->reports.upper, &report, sizeof(report), MSG_DONTWAIT)) > 0) {
		if (report.kind == REPORT_STOPPED || report.kind == REPORT_STOPPED_UNWITNESSED)
			note_stop(front, report.value, report.kind == REPORT_STOPPED);
		else if (report.kind == REPORT_ENDED)
			note_end(front, report.value);
		else if (report.kind == REPORT_STAYING)
			front->reaper_done = true;
	}
	return got < 0;
}

// Orphans come here too, if this is PID 1 or the reaper was killed.
static void reap(struct front *front)
{
	int status;
	pid_t child;

	while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0) {
		if (child == front->job->reaper && WIFSTOPPED(status))
			kill(child, SIGCONT);
		else if (child == front->job->reaper)
			front->reaper_done = true;
		else if (child == front->job->command && WIFSTOPPED(status))
			note_stop(front, WSTOPSIG(status), false);
		else if (child == front->job->command)
			note_end(front, status);
	}
}

// In a child, so that Ctrl-C can cut it short and the command's status still stands.
static void conclude(const struct launch_hooks *hooks)
{
	pid_t child = hooks->conclude ? fork() : -1;
	sigset_t background;

	if (child == 0) {
		sigemptyset(&background);
		sigaddset(&background, SIGTTOU);
		sigaddset(&background, SIGTSTP);
		sigprocmask(SIG_SETMASK, &background, NULL);
		hooks->conclude(hooks->context);
		_exit(0);
	}
	if (child > 0)
		waitpid(child, NULL, 0);
}

static _Noreturn void end_as(int status)
{
	if (WIFEXITED(status))
		_exit(WEXITSTATUS(status));
	// A core of belay's would replace the command's. RLIMIT_CORE does not stop a piped one.
	prctl(PR_SET_DUMPABLE, 0);
	kill(getpid(), WTERMSIG(status));
	signal_deliver(WTERMSIG(status));
	// PID 1 cannot kill itself.
	_exit(EXIT_SIGNAL_BASE + WTERMSIG(status));
}

static bool about_own_child(const siginfo_t *signal)
{
	return signal->si_signo == SIGCHLD && signal->si_code > 0;
}

static _Noreturn void proxy(const struct job *job, bool watch_terminal)
{
	struct front front = { .job = job, .poll_ms = watch_terminal ? FIRST_POLL_MS : -1 };
	struct pollfd events[] = {
		{ .fd = job->any_signal, .events = POLLIN },
		{ .fd = job->reports.upper, .events = POLLIN },
	};
	siginfo_t signal;

	sigemptyset(&front.merged);
	for (;;) {
		bool signalled = signal_take(ANY_SIGNAL, &signal);

		reap(&front);
		if (!read_reports(&front))
			events[1].fd = -1;
		if (front.ended && front.reaper_done) {
			conclude(job->hooks);
			end_as(front.status);
		}

		if (signalled && !front.ended && !about_own_child(&signal))
			forward(&front, &signal);
		else if (front.stop && !front.ended && !signalled && !signal_is_pending(SIGCONT))
			mirror_stop(&front);
		else if (!signalled && poll(events, COUNT_OF(events), front.poll_ms) == 0)
			poll_for_second_group(&front);
	}
}

static int await_start(struct job *job)
{
	struct report report;

	sys_close(job->reports.lower);
	job->reports.lower = -1;
	do {
		if (recv(job->reports.upper, &report, sizeof(report), 0) <= 0)
			report = (struct report){ .kind = REPORT_FAILED, .value = ECHILD };
	} while (report.kind == REPORT_STOPPED);
	if (report.kind == REPORT_FAILED) {
		waitpid(job->reaper, NULL, 0);
		errno = report.value;
		return -1;
	}
	job->witness = report.witness;
	job->command = report.command;
	return 0;
}

int front_run(struct job *job)
{
	const int kept[] = { job->reports.upper, job->questions.upper, job->any_signal };
	bool watch_terminal = is_sole_terminal_user(job);

	if (await_start(job) < 0)
		return -1;
	descriptors_keep_only(kept, COUNT_OF(kept));
	proxy(job, watch_terminal);
}
