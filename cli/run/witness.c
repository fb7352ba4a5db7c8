// SPDX-License-Identifier: MIT
// The witness stays in the job's process group with every signal blocked. Linux signals a group's
// members youngest first, so whatever the front gets as a member is pending here already.
//
// It is also the command's parent, because the kernel judges by parents whether a group is
// orphaned, and so whether Ctrl-Z works. A parent in the job's group gives the same verdict as the
// caller would, whether the command stays in that group or not; the reaper, outside it, cannot.
// The witness never reaps the command: it exits, and the status passes to the reaper.
#include "cli/run/witness.h"

#include "cli/run/descriptors.h"
#include "cli/run/signals.h"
#include "common/macros.h"
#include "common/shown.h"
#include "common/sys.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define TITLE "(witness)"

struct question {
	enum {
		ASK_SAW,
		ASK_CONFIRM_STOP,
	} kind;
	int signal, code;
	pid_t sender;
};

struct witness {
	const struct job *job;
	int stop; // the signal that the command is stopped by, or 0
	bool front_stopped;
};

static enum answer ask(const struct job *job, struct question question)
{
	struct pollfd events[] = {
		{ .fd = job->questions.upper, .events = POLLIN },
		{ .fd = signal_watch(SIGCONT), .events = POLLIN },
	};
	enum answer answer = ANSWER_NO;

	// SIGSTOP to the group stops the witness too, and SIGCONT may then come to the front alone.
	// The question about that SIGCONT clears the ones sent here.
	if (question.signal == SIGCONT && poll(events, 1, 0) == 0)
		kill(job->witness, SIGCONT);
	if (send(job->questions.upper, &question, sizeof(question), MSG_NOSIGNAL) > 0) {
		if (poll(events, COUNT_OF(events), -1) > 0 && !events[0].revents)
			kill(job->witness, SIGCONT);
		recv(job->questions.upper, &answer, sizeof(answer), 0);
	}
	sys_close(events[1].fd);
	return answer;
}

enum answer witness_saw(const struct job *job, const siginfo_t *signal)
{
	return ask(job,
		   (struct question){ ASK_SAW, signal->si_signo, signal->si_code, signal->si_pid });
}

bool witness_confirm_stop(const struct job *job, int signal)
{
	return ask(job, (struct question){ .kind = ASK_CONFIRM_STOP, .signal = signal }) ==
	       ANSWER_YES;
}

// A `pkill belay` or `pkill -f` that hit both the front and the witness would pass for a signal to
// the group, and never reach the command.
static void change_name(void)
{
	int fd = sys_open(AT_FDCWD, "/proc/self/cmdline", O_RDONLY, 0);
	char chunk[4096];
	size_t size = 0;
	ssize_t got;

	prctl(PR_SET_NAME, TITLE);
	while (fd >= 0 && (got = read(fd, chunk, sizeof(chunk))) > 0)
		size += (size_t)got;
	sys_close(fd);
	if (size >= sizeof(TITLE)) {
		memset(program_invocation_name, 0, size);
		memcpy(program_invocation_name, TITLE, sizeof(TITLE));
	}
}

static void wake_front(struct witness *witness)
{
	// Either signal shows that the group has moved on, and the front with it. One more SIGCONT
	// could cancel the next stop.
	if (witness->front_stopped && !signal_is_pending(SIGCONT) && !signal_stop_is_pending())
		kill(witness->job->front, SIGCONT);
	witness->front_stopped = false;
}

static bool command_did(const struct job *job, int events, siginfo_t *change)
{
	change->si_pid = 0;
	return waitid(P_PID, (id_t)job->command, change, events | WNOHANG) == 0 && change->si_pid;
}

static void follow_command(struct witness *witness)
{
	siginfo_t change;

	signal_take(SIGCHLD, NULL);
	while (command_did(witness->job, WSTOPPED | WCONTINUED, &change)) {
		witness->stop = change.si_code == CLD_STOPPED ? change.si_status : 0;
		if (witness->stop)
			job_report(witness->job, REPORT_STOPPED, witness->stop);
		else
			wake_front(witness);
	}
	if (command_did(witness->job, WEXITED | WNOWAIT, &change)) {
		if (witness->front_stopped)
			kill(witness->job->front, SIGCONT);
		_exit(EXIT_SUCCESS);
	}
}

static enum answer answer_saw(struct witness *witness, const struct question *question)
{
	siginfo_t own;

	if (question->signal == SIGCONT)
		witness->front_stopped = false;
	if (!signal_take(question->signal, &own))
		return ANSWER_NO;
	// Real-time signals queue up, so it is their count that must agree, not their order.
	if (question->signal >= SIGRTMIN ||
	    (own.si_code == question->code && own.si_pid == question->sender))
		return ANSWER_YES;
	return ANSWER_OTHER_SENDER;
}

static enum answer answer_confirm_stop(struct witness *witness, int signal)
{
	if (witness->stop != signal)
		return ANSWER_NO;
	// Sent from here, it cannot overtake the SIGCONT that is to end it.
	if (signal == SIGSTOP)
		kill(witness->job->front, SIGSTOP);
	// Stopping cancelled the front's copies of these. Left here, they would mislead wake_front.
	while (signal_take(SIGCONT, NULL) || signal_take(SIGTSTP, NULL) ||
	       signal_take(SIGTTIN, NULL) || signal_take(SIGTTOU, NULL))
		continue;
	witness->front_stopped = true;
	return ANSWER_YES;
}

static void answer_front(struct witness *witness)
{
	const struct job *job = witness->job;
	struct question question;
	enum answer answer;

	if (recv(job->questions.lower, &question, sizeof(question), 0) <= 0) {
		// Only SIGKILL ends the front before the command, and it was meant for the command.
		kill(job->command, SIGKILL);
		_exit(EXIT_SUCCESS);
	}
	answer = question.kind == ASK_SAW ? answer_saw(witness, &question)
					  : answer_confirm_stop(witness, question.signal);
	send(job->questions.lower, &answer, sizeof(answer), MSG_NOSIGNAL);
}

static const char *exec_error(const char *name, int error)
{
	if (error != ENOENT)
		return strerror(error);
	if (!strchr(name, '/'))
		return "command not found";
	return access(name, F_OK) == 0 ? "its interpreter was not found" : strerror(error);
}

static _Noreturn void exec_command(const struct job *job)
{
	const char *name = job->argv[0];
	char go;
	int error;

	// The command may kill its whole group at once, so the reaper must have left it.
	if (read(job->channel.lower, &go, 1) != 1)
		_exit(EXIT_CANNOT_RUN);
	job->hooks->prepare(job->channel.lower, job->hooks->context);
	job_restore_signals(job);

	// execvpe would search the old PATH.
	environ = (char **)job->envp;
	execvp(name, job->argv);
	error = errno;
	dprintf(STDERR_FILENO, "belay: %s: %s\n", shown(name), exec_error(name, error));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

// Tells the reaper the command's pid, or errno negated.
static void start_command(struct job *job, int birth)
{
	pid_t outcome;

	job->command = fork();
	if (job->command == 0) {
		close(birth);
		exec_command(job);
	}
	outcome = job->command < 0 ? -errno : job->command;
	// These may have come before there was a command, so the front must pass them on.
	while (signal_take(ANY_SIGNAL, NULL))
		continue;
	send(birth, &outcome, sizeof(outcome), MSG_NOSIGNAL);
	if (outcome < 0)
		_exit(EXIT_FAILURE);
}

void witness_run(struct job *job, int birth)
{
	const int kept[] = { job->reports.lower, job->questions.lower, job->child_signal };
	struct witness witness = { .job = job };
	struct pollfd events[] = {
		{ .fd = job->questions.lower, .events = POLLIN },
		{ .fd = job->child_signal, .events = POLLIN },
	};

	start_command(job, birth);
	descriptors_keep_only(kept, COUNT_OF(kept));
	SYS(chdir, (long)"/");
	change_name();
	for (;;) {
		follow_command(&witness);
		if (events[0].revents)
			answer_front(&witness);
		poll(events, COUNT_OF(events), -1);
	}
}
