// SPDX-License-Identifier: MIT
// What the four processes of a launch share. Each has its own copy of the job, from fork, and
// blocks every signal, so that no call fails with EINTR.
#ifndef BELAY_RUN_JOB_H
#define BELAY_RUN_JOB_H

#include "cli/run/launch.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

// `upper` belongs to the ancestor, `lower` to the descendant.
struct socket_pair {
	int upper, lower;
};

struct job {
	char *const *argv, *const *envp;
	const struct launch_hooks *hooks;

	// As the caller left them.
	sigset_t mask;
	struct sigaction on_child;
	bool leads_group; // the front does, so the command would have without belay

	pid_t front, reaper, witness, command; // 0 while unknown
	struct socket_pair reports;            // to the front, from the reaper and the witness
	struct socket_pair questions;          // between the front and the witness
	struct socket_pair channel;            // between the reaper and the command
	int any_signal, child_signal;          // from signal_watch
};

enum report_kind {
	REPORT_STARTED,
	REPORT_FAILED,              // value: errno
	REPORT_STOPPED,             // value: the signal
	REPORT_STOPPED_UNWITNESSED, // the same, from the reaper, when the witness was killed
	REPORT_ENDED,               // value: the wait status
	REPORT_STAYING,             // the reaper has other children: do not wait for it
};

struct report {
	enum report_kind kind;
	int value;
	pid_t witness, command;
};

void job_report(const struct job *job, enum report_kind kind, int value);

// Puts back the caller's mask and dispositions.
void job_restore_signals(const struct job *job);

// Whether the command has made a process group that stands for the job's. Without belay it would
// have led the job's group already, and its setpgid(0, 0) would have changed nothing.
bool job_has_second_group(const struct job *job);

// Each process's main function. The front's returns, with -1, if the command was never started.
int front_run(struct job *job);
_Noreturn void reaper_run(struct job *job);
_Noreturn void witness_run(struct job *job, int birth);

#endif
