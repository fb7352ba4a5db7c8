// SPDX-License-Identifier: MIT
#ifndef BELAY_COMMANDS_SETUP_GIT_H
#define BELAY_COMMANDS_SETUP_GIT_H

#include "cli/commands/command.h"

// `belay setup git`: offers what the policy lacks for the SSH remotes of this repository.
enum status setup_git(const struct context *context, const struct options *options);

#endif
