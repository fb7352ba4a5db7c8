// SPDX-License-Identifier: MIT
// What a client's hooks run. Neither fails, and neither prints anything that a client would obey.
#ifndef BELAY_AGENTS_HOOK_H
#define BELAY_AGENTS_HOOK_H

#include "cli/context.h"

// Reads a hook's JSON from standard input, and inside a run begins a turn or begins or ends a step.
void hook_take_event(struct context *context);
// At the start of a session: outside a run, has the client tell the user so.
void hook_warn_unguarded(void);

#endif
