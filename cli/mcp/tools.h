// SPDX-License-Identifier: MIT
// The tools: the gate's operations that have a description, and those that need no gate.
#ifndef BELAY_MCP_TOOLS_H
#define BELAY_MCP_TOOLS_H

#include "cli/context.h"
#include "cli/recover.h"
#include "policy/client/signature.h"

struct tool_call {
	const struct signature *tool;
	cJSON *arguments;
	client_observer *observer;
	// As in struct call_to_gate.
	bool prompts;
	const cJSON *answer;
};

// NULL past the last, or for an unknown name. A tool that this build lacks is not listed, but is
// found, so that calling it says why.
const struct signature *tools_at(size_t index);
const struct signature *tools_find(const char *name);

// Drops the arguments that are null, and fails with USAGE unless the rest fit.
int tools_check_arguments(const struct tool_call *call, struct fault *fault);
// Returns the result, all in UTF-8, or NULL. Once for each process, whose SIGINT, SIGTERM and
// SIGHUP then cancel the call.
cJSON *tools_run(const struct context *context, const struct tool_call *call, struct fault *fault);

// For the latter, in job-tools.c, trash-tools.c and history-tools.c.

struct tool_work {
	const struct tool_call *call;
	const struct settings *settings; // fenced
	struct fault *fault;
	bool inside_run; // so settings->run is the agent's own
};

struct own_tool {
	struct signature signature;
	cJSON *(*run)(const struct tool_work *work, const cJSON *arguments);
};

extern const struct own_tool tool_job_list, tool_job_log, tool_job_cancel, tool_trash_list,
	tool_trash_restore;
extern const struct own_tool tool_history_status, tool_history_diff, tool_history_undo;

cJSON *tools_ask_gate(const struct tool_work *work, const char *operation, const cJSON *arguments);
// 0, or -1 with CANCELLED.
int tools_check_wanted(struct fault *fault);
// An undo or a restore, and its result. Any path that does not come back fails the call.
struct recovery tools_recovery(const struct tool_work *work);
cJSON *tools_recovery_end(const struct tool_work *work, const struct recovery *recovery,
			  int status);
// Undoes the plan, or fails with NOT_FOUND if there is nothing in it.
cJSON *tools_undo(const struct tool_work *work, struct recovery *recovery, struct plan *plan);

#endif
