// SPDX-License-Identifier: MIT
// Does to a command line what the server's shell would have done before running it, so that the
// rules can judge the very words that are sent: expands "~" and the wildcards under a root, and
// finds out where each cd leads. Connects only if it has to.
#ifndef BELAY_SSH_EXPAND_H
#define BELAY_SSH_EXPAND_H

#include "policy/gate/request.h"
#include "policy/rules/shell.h"

// The line starts in `root`, or with NULL in the account's home.
int expand_line(struct request *request, const struct config_host *host,
		const struct config_root *root, struct shell_line *line);

#endif
