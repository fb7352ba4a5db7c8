// SPDX-License-Identifier: MIT
// Which environment variables may be set before a command on a host. A `variable` is NAME or
// NAME=value.
#ifndef BELAY_RULES_VARIABLES_H
#define BELAY_RULES_VARIABLES_H

#include "policy/config/config.h"

// Whether it is known to make a program load or run other code. No policy can allow such a one.
bool variable_loads_code(const char *variable);
// Whether it is harmless, or named by the host's `env`.
bool variable_is_allowed(const struct config_host *host, const char *variable);

#endif
