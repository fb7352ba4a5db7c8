// SPDX-License-Identifier: MIT
// Finds the SSH hosts and roots of the policy by name. The searches fail with DENIED, listing
// what there is, or with BAD_CONFIG if the policy has a remote_error.
#ifndef BELAY_RULES_HOSTS_H
#define BELAY_RULES_HOSTS_H

#include "common/fault.h"
#include "common/text.h"
#include "policy/config/config.h"

// `name` is an alias, or else a host as configured, if only one section has it.
const struct config_host *hosts_find(const struct config *config, const char *name,
				     struct fault *fault);
// The same for a command line's user and port, each of which may be "". They must be the section's,
// and choose between sections that share an address.
const struct config_host *hosts_find_login(const struct config *config, const char *name,
					   const char *user, const char *port, struct fault *fault);
// Also one that has no fingerprint yet, for which the others fail with BAD_CONFIG.
const struct config_host *hosts_find_unpinned(const struct config *config, const char *name,
					      const char *user, const char *port,
					      struct fault *fault);
// `name` is the part after the colon.
const struct config_root *hosts_find_root(const struct config *config,
					  const struct config_host *host, const char *name,
					  struct fault *fault);
const char *hosts_root_name(const struct config_root *root);

// Counts the host's roots, and adds their names to `names` unless that is NULL.
size_t hosts_list_roots(const struct config *config, const struct config_host *host,
			struct text *names);

#endif
