// SPDX-License-Identifier: MIT
// From a remote URL to its connection, and back.
#ifndef BELAY_RULES_URLS_H
#define BELAY_RULES_URLS_H

#include "common/text.h"
#include "policy/rules/rules.h"

// Reads SCHEME://NAME/PATH, where NAME is a section's name, or its bucket or host. USAGE if it is
// no such URL; DENIED if the policy has no such connection, or several that it could mean.
// Fails with BAD_CONFIG if the policy has a remote_error.
int urls_locate(const struct config *config, const char *url, struct location *location,
		struct fault *fault);

// Adds SCHEME://NAME/PATH, safe for a terminal, as text_add_item does.
void urls_add(struct text *list, const struct config_storage *storage, const char *path);

#endif
