// SPDX-License-Identifier: MIT
#include "policy/rules/hosts.h"

#include "common/shown.h"
#include "common/text.h"

#include <string.h>
#include <strings.h>

static void refuse_unknown(const struct config *config, const char *name, struct fault *fault)
{
	char buffer[FAULT_LIST_SIZE];
	struct text known = TEXT_OVER(buffer);

	for (size_t i = 0; i < config->host_count; i++)
		text_add_item(&known, config->hosts[i].name);
	if (known.length == 0)
		fault_set(fault, FAULT_DENIED,
			  "%s allows no SSH host; ask the user to add an [ssh ALIAS] section",
			  config->path ? shown(config->path) : "without a belay.ini, belay");
	else
		fault_set(fault, FAULT_DENIED,
			  "%s has no host %s; use one of %s, or ask the user to add it",
			  shown(config->path), shown(name), text_elided(&known));
}

const struct config_host *hosts_find_unpinned(const struct config *config, const char *name,
					      struct fault *fault)
{
	const struct config_host *found = NULL;
	char buffer[FAULT_LIST_SIZE];
	struct text candidates = TEXT_OVER(buffer);
	size_t count = 0;

	if (config->remote_error) {
		fault_set(fault, FAULT_BAD_CONFIG, "%s", config->remote_error);
		return NULL;
	}
	for (size_t i = 0; i < config->host_count; i++) {
		const struct config_host *host = &config->hosts[i];

		if (strcasecmp(host->name, name) == 0)
			return host;
		if (strcasecmp(host->host, name) == 0) {
			text_add_item(&candidates, host->name);
			found = host;
			count++;
		}
	}
	if (count == 0)
		refuse_unknown(config, name, fault);
	else if (count > 1)
		fault_set(fault, FAULT_DENIED, "%s has several sections for %s; use one of %s",
			  shown(config->path), shown(name), text_elided(&candidates));
	return count == 1 ? found : NULL;
}

const struct config_host *hosts_find(const struct config *config, const char *name,
				     struct fault *fault)
{
	const struct config_host *host = hosts_find_unpinned(config, name, fault);

	if (!host || host->fingerprints.count > 0)
		return host;
	fault_set(fault, FAULT_BAD_CONFIG,
		  "%s:%zu: this [ssh] section has no fingerprint; the user can get one with "
		  "`belay check --scan %s`",
		  shown(config->path), host->line, host->name);
	return NULL;
}

const char *hosts_root_name(const struct config_root *root)
{
	return strchr(root->name, ':') + 1;
}

const struct config_root *hosts_find_root(const struct config *config,
					  const struct config_host *host, const char *name,
					  struct fault *fault)
{
	char buffer[FAULT_LIST_SIZE];
	struct text known = TEXT_OVER(buffer);

	for (size_t i = 0; i < config->root_count; i++) {
		const struct config_root *root = &config->roots[i];

		if (root->host != host)
			continue;
		if (strcasecmp(hosts_root_name(root), name) == 0)
			return root;
		text_add_item(&known, root->name);
	}
	if (known.length == 0)
		fault_set(fault, FAULT_DENIED,
			  "%s gives %s no root; ask the user to add a [root %s:NAME] section",
			  shown(config->path), host->name, host->name);
	else
		fault_set(fault, FAULT_DENIED,
			  "%s has no root %s:%s; use one of %s, or ask the user to add it",
			  shown(config->path), host->name, shown(name), text_elided(&known));
	return NULL;
}

// The user is not repeated: it may hold a password.
int hosts_check_login(const struct config_host *host, const char *user, const char *port,
		      struct fault *fault)
{
	uint64_t number;

	if (*user && strcmp(user, host->user) != 0)
		return fault_set(fault, FAULT_DENIED,
				 "the policy logs in to %s as another user; leave the user out",
				 host->name);
	if (*port && (!text_to_number(port, 10, &number) || number != host->port))
		return fault_set(fault, FAULT_DENIED,
				 "the policy reaches %s on another port; leave the port out",
				 host->name);
	return 0;
}
