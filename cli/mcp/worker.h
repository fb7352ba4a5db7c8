// SPDX-License-Identifier: MIT
// One call of a tool, in a child process. Over its socket come the events of
// policy/client/client.h, then {outcome}: the result, or an {error}. SIGTERM cancels the call, and
// so does the parent's end, unless a transfer has begun.
#ifndef BELAY_MCP_WORKER_H
#define BELAY_MCP_WORKER_H

#include "cli/mcp/tools.h"

#include <sys/types.h>

// Returns the socket, or -1. The caller waits for *pid once the socket has ended.
int worker_start(const struct context *context, struct tool_call call, pid_t *pid);

#endif
