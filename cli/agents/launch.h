// SPDX-License-Identifier: MIT
// `belay launch PROGRAM [ARG...]`, which no user types: `belay run` and libbelay.so put it before
// an agent's client or tmux. It becomes that program, started so that its work stays inside the
// run.
#ifndef BELAY_AGENTS_LAUNCH_H
#define BELAY_AGENTS_LAUNCH_H

#include "cli/context.h"

// Returns the command with `belay launch` before it if it needs that, or NULL if memory is short.
char *const *agents_wrap_command(const struct context *context, char *const argv[]);
// Returns only on failure, with the status to exit with.
int agents_launch(char *argv[]);
// When a run ends: removes the directory of its tmux server.
void agents_clean_up(const struct settings *settings);

#endif
