// SPDX-License-Identifier: MIT
// cmd.exe's wildcards, except that case matters, as it does in the names themselves.
#ifndef BELAY_SHIMS_WILDCARD_H
#define BELAY_SHIMS_WILDCARD_H

#include <stdbool.h>

bool wildcard_matches(const char *pattern, const char *name);
// Whether it is "*", "*.*" or the like, about which del asks.
bool wildcard_is_global(const char *pattern);

#endif
