// SPDX-License-Identifier: MIT
// Decides, from the policy alone, whether a command may run on a host. Nothing here connects.
#ifndef BELAY_RULES_COMMANDS_H
#define BELAY_RULES_COMMANDS_H

#include "policy/rules/rules.h"
#include "policy/rules/shell.h"

// Splits the text into `line`, which is to be cleared either way, and judges each command in it.
// `ruling` is that of the strictest. Fails with DENIED, for shell syntax too.
int commands_decide(const struct config *config, const struct config_host *host, const char *text,
		    struct shell_line *line, struct ruling *ruling, struct fault *fault);
// Whether that verdict was provisional, since the line has a wildcard, a "~" or a cd. The line must
// then be expanded, and judged again.
bool commands_need_expansion(const struct config *config, const struct config_host *host,
			     const struct shell_line *line);
int commands_judge(const struct config *config, const struct config_host *host,
		   const struct shell_line *line, struct ruling *ruling, struct fault *fault);

enum git_service {
	GIT_NONE,
	GIT_FETCH, // or archive
	GIT_PUSH,
};

// Whether the line is just what git sends: one of its services, and last a repository.
enum git_service commands_git_service(const struct shell_line *line);

#endif
