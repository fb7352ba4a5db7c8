// SPDX-License-Identifier: MIT
#include "cli/commands/command.h"
#include "cli/mcp/server.h"

#include <errno.h>
#include <unistd.h>

static enum status serve(struct context *context, const struct options *options)
{
	(void)options;
	if (isatty(STDIN_FILENO))
		fputs("belay mcp is for an agent to start: `belay setup` shows how, and `belay call` "
		      "runs one tool. Ctrl-D ends it.\n",
		      stderr);
	return server_run(context) < 0 ? report_errno(errno, "cannot serve") : STATUS_DONE;
}

const struct command belay_mcp = {
	.name = "mcp",
	.synopsis = "[--config FILE]",
	.summary = "Serve the remotes and the trash to an agent, over MCP",
	.help = "It speaks on standard input and output, under the same policy as the shims.\n"
		"\nExample:\n  claude mcp add belay -- belay mcp\n",
	.run = serve,
};
