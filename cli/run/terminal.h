// SPDX-License-Identifier: MIT
// A shell gives the terminal to the front's group. A command that has made a second group, as
// timeout does, would be left in the background.
#ifndef BELAY_RUN_TERMINAL_H
#define BELAY_RUN_TERMINAL_H

#include "cli/run/job.h"

bool terminal_belongs_to(pid_t group);

// Whether the job has a terminal, and no pipeline that may need it too. Looks at the caller's
// standard output.
bool terminal_is_commands_alone(const struct job *job);

// If the front's group has the terminal and there is a second group, gives it to that one.
bool terminal_hand_on(const struct job *job);

#endif
