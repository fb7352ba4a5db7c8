// SPDX-License-Identifier: MIT
// Prints belay's refusals on a caller's standard error, unless descriptor 2 may be a file or a
// connection that the program opened for its own data.
#ifndef BELAY_MESSAGE_H
#define BELAY_MESSAGE_H

#include "cli/supervisor/caller.h"

// Notes this process's standard error as the run's. Call it before the reaper closes that.
void message_note_stderr(void);
void message_send(const struct caller *caller, const char *line);

#endif
