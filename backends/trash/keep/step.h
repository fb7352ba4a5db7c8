// SPDX-License-Identifier: MIT
// Decides which step a change belongs to. A step is a command that the agent started, with its
// descendants, or a burst of the agent's own changes; those less than a second apart join. At an
// interactive prompt it is a command line. Marks and a client's hooks end a step exactly.
//
// Fit for a signal handler or a vfork child, like the rest of this directory.
#ifndef BELAY_STEP_H
#define BELAY_STEP_H

#include "backends/trash/keep/actor.h"
#include "backends/trash/keep/journal.h"

#define STEP_ASSIGNMENT_SIZE 96

// The step of a change that the author is about to make, which counts as activity. After an
// author's first call it costs one look at the clock. Keeps errno.
uint64_t step_of(struct author *author);
// The same for housekeeping, which neither begins a step nor bridges the pause between two.
uint64_t step_current(struct author *author);
// Sets the turn and the step's command in a header. `buffer` holds the command.
void step_describe(struct author *author, struct header *header, char buffer[COMMAND_SIZE]);
// The author's actor, which is registered if need be.
struct actor *step_actor(struct author *author);

// When a program starts. `inherited` is the value of STEP_VARIABLE, or NULL. Inside a command,
// where most programs run, it makes no system call.
void step_start_program(const struct settings *settings, const char *inherited);
// When it exits, so that the time that it took is not taken for a pause.
void step_end_program(void);
// The assignment to give the next program, which replaces this process or is its child.
const char *step_hand_over(const struct settings *settings, char buffer[STEP_ASSIGNMENT_SIZE],
			   bool to_child);
// When a line editor takes the terminal. In a shell, that ends the step of its last command line.
void step_note_prompt(struct author *author);

#endif
