// SPDX-License-Identifier: MIT
// What the front may ask the witness. Each call waits for the answer.
#ifndef BELAY_RUN_WITNESS_H
#define BELAY_RUN_WITNESS_H

#include "cli/run/job.h"

enum answer {
	ANSWER_NO, // also if the witness is gone
	ANSWER_YES,
	ANSWER_OTHER_SENDER,
};

// Whether this signal came to the witness too, and so to the whole group. Ask once for each.
enum answer witness_saw(const struct job *job, const siginfo_t *signal);

// Whether the command is still stopped by this signal. If so, the witness continues the front when
// the command goes on. If the signal was SIGSTOP, it also stops the front before answering.
bool witness_confirm_stop(const struct job *job, int signal);

#endif
