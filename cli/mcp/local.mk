# SPDX-License-Identifier: MIT
belay_SOURCES += \
	cli/commands/call.c \
	cli/commands/mcp.c \
	cli/commands/setup.c \
	cli/commands/setup-git.c cli/commands/setup-git.h \
	cli/mcp/calls.c cli/mcp/calls.h \
	cli/mcp/dispatch.c cli/mcp/dispatch.h \
	cli/mcp/fence.c cli/mcp/fence.h \
	cli/mcp/history-tools.c \
	cli/mcp/job-tools.c \
	cli/mcp/parse.c cli/mcp/parse.h \
	cli/mcp/prompt.c cli/mcp/prompt.h \
	cli/mcp/rpc.c cli/mcp/rpc.h \
	cli/mcp/schema.c cli/mcp/schema.h \
	cli/mcp/server.c cli/mcp/server.h \
	cli/mcp/tools.c cli/mcp/tools.h \
	cli/mcp/trash-tools.c \
	cli/mcp/worker.c cli/mcp/worker.h \
	policy/gate/methods.c
belay_CPPFLAGS += -DMETHODS_WITHOUT_HANDLERS
