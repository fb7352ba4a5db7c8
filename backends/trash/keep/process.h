// SPDX-License-Identifier: MIT
// Per-process state: the settings of the run, the current operation, and what exec passes on.
#ifndef BELAY_PROCESS_H
#define BELAY_PROCESS_H

#include "backends/trash/keep/journal.h"
#include "common/installed.h"

// Notes what the environment says, before the program can change it. `path` is where the caller
// was loaded from. Only the first call counts.
void process_start(enum part self, const char *path);

// The calling process, which after a fork is a new author. Outside a run the first call starts
// one, by asking the belay program for the settings. NULL if that fails.
struct author *process_author(void);
// Those of the run that it is in already, or NULL. Asks no one.
const struct settings *process_settings(void);

// False once the program has opened a file or a socket of its own as descriptor 2, where a
// message would damage its data.
bool process_has_stderr(void);

// Once a process has taken a record lock, it must never open a file of the program's.
void process_note_lock(void);
bool process_may_hold_locks(void);

// What a new program takes over from this one.
enum handover {
	HANDOVER_RUN = 0,            // to a child; the others are for exec
	HANDOVER_LOCKS = 1 << 0,     // record locks outlive an exec
	HANDOVER_OPERATION = 1 << 1, // a shim's work goes on in the real program
};

// Calls `start` with envp, which may be NULL, completed so that the guard stays on. Neither the
// heap nor `environ` is touched: a vfork child shares them with its parent.
typedef int process_starter(char *const envp[], void *context);
int process_hand_over(char *const envp[], enum handover what, process_starter *start,
		      void *context);

#endif
