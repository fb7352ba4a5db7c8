// SPDX-License-Identifier: MIT
// The environment of a guarded command.
#ifndef BELAY_RUN_ENVIRONMENT_H
#define BELAY_RUN_ENVIRONMENT_H

#include "cli/context.h"

// Calls `use` with this process's environment, and in it the library, the run and the shims.
// Returns what that does, or reports why it cannot.
enum status guarded_environment(const struct context *context,
				int (*use)(char *const envp[], void *data), void *data);

#endif
