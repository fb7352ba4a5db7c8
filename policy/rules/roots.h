// SPDX-License-Identifier: MIT
// An SSH root as remote storage, whose URLs are ssh://ALIAS:ROOT/PATH. Nothing here connects.
#ifndef BELAY_RULES_ROOTS_H
#define BELAY_RULES_ROOTS_H

#include "policy/rules/rules.h"

// Fills root->storage, once the root has its host and its last place in memory.
void roots_describe(struct config_root *root);

// `name` is ALIAS:ROOT. Fails as hosts_find does.
const struct config_root *roots_find(const struct config *config, const char *name,
				     struct fault *fault);

// The deepest root inside `root` that holds its `path`, or else `root` itself.
const struct config_root *roots_innermost(const struct config *config,
					  const struct config_root *root, const char *path);

// The URL of a path as people type it, to be freed. The path is relative to the root, or absolute
// and inside it. If `root_name` is "", it is absolute, which means the deepest root that holds it,
// or else it starts with a root's name. Empty and "." components are dropped.
char *roots_url(const struct config *config, const struct config_host *host, const char *root_name,
		const char *path, struct fault *fault);

#endif
