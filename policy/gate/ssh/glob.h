// SPDX-License-Identifier: MIT
// Wildcards under an SSH root, matched as sh would in the C locale. Patterns are fnmatch's.
#ifndef BELAY_SSH_GLOB_H
#define BELAY_SSH_GLOB_H

#include "policy/gate/storage/site.h"

// Adds the pattern's leading directories that hold no wildcard to `literal`, unescaped, and returns
// the rest. If there is no wildcard at all, adds it all and returns NULL.
const char *glob_take_literal(const char *pattern, struct text *literal);
// Sets `matches`, which starts empty, to the paths below the site's directory that match, in order.
// A link that leads out of the root is matched by its name, and never entered.
int glob_match(struct site *site, const char *pattern, struct config_list *matches);

#endif
