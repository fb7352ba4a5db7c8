// SPDX-License-Identifier: MIT
// Ends steps exactly: for `belay mark`, and for the hooks of an agent's client.
#ifndef BELAY_RUN_MARK_H
#define BELAY_RUN_MARK_H

#include "cli/context.h"

#define LONGEST_LABEL 200

// Records a mark, after which every process of this run is in a new step. Outside a run, that holds
// for each run that uses this trash. Returns the mark's id, or 0.
uint64_t mark_add(const struct context *context, const char *label);

enum hook_event {
	HOOK_TURN,    // the user has sent a prompt, which is the text
	HOOK_STEP,    // a tool call begins, and the text is its command line or description
	HOOK_END,     // the tool call is over; a pause ends a step again
	HOOK_COMMAND, // as HOOK_STEP, and the text is a shell's script, shown as any command is
};

// Call it in a descendant of the agent. It affects only the nearest such agent, wakes the settler
// without waiting for it, and outside a run does nothing. Of the text, which may be "", it keeps
// the start, with what looks like a secret masked, and only if `[trash] labels` allows.
int mark_hook(const struct context *context, enum hook_event event, const char *text);
// Begins a turn for the agent that this process is about to become, unless it is a tool call.
void mark_own_turn(const struct context *context, const char *prompt);

#endif
