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
			  shown(config->path), shown(name), text_elided_list(&known));
}

static bool has_login(const struct config_host *host, const char *user, const char *port)
{
	uint64_t number;

	return (!*user || strcmp(user, host->user) == 0) &&
	       (!*port || (text_to_number(port, 10, &number) && number == host->port));
}

// Counts the sections that have this address and login, and sets *found to the last.
static size_t match_address(const struct config *config, const char *name, const char *user,
			    const char *port, const struct config_host **found)
{
	size_t count = 0;

	for (size_t i = 0; i < config->host_count; i++)
		if (strcasecmp(config->hosts[i].host, name) == 0 &&
		    has_login(&config->hosts[i], user, port)) {
			*found = &config->hosts[i];
			count++;
		}
	return count;
}

// The user is not repeated: it may hold a password.
static void refuse_login(const struct config_host *host, const char *user, struct fault *fault)
{
	if (has_login(host, user, ""))
		fault_set(fault, FAULT_DENIED,
			  "the policy reaches %s on another port; leave the port out", host->name);
	else
		fault_set(fault, FAULT_DENIED,
			  "the policy logs in to %s as another user; leave the user out",
			  host->name);
}

static void refuse_ambiguous(const struct config *config, const char *name, struct fault *fault)
{
	char buffer[FAULT_LIST_SIZE];
	struct text candidates = TEXT_OVER(buffer);

	for (size_t i = 0; i < config->host_count; i++)
		if (strcasecmp(config->hosts[i].host, name) == 0)
			text_add_item(&candidates, config->hosts[i].name);
	fault_set(fault, FAULT_DENIED, "%s has several sections for %s; use one of %s",
		  shown(config->path), shown(name), text_elided_list(&candidates));
}

const struct config_host *hosts_find_unpinned(const struct config *config, const char *name,
					      const char *user, const char *port,
					      struct fault *fault)
{
	const struct config_host *aliased = NULL, *found = NULL;
	size_t count;

	if (config->remote_error) {
		fault_set(fault, FAULT_BAD_CONFIG, "%s", config->remote_error);
		return NULL;
	}
	for (size_t i = 0; i < config->host_count; i++)
		if (strcasecmp(config->hosts[i].name, name) == 0)
			aliased = &config->hosts[i];
	if (aliased && has_login(aliased, user, port))
		return aliased;
	if (match_address(config, name, user, port, &found) == 1 ||
	    (!*port && match_address(config, name, user, "22", &found) == 1))
		return found;
	count = match_address(config, name, "", "", &found);
	if (aliased || count == 1)
		refuse_login(aliased ? aliased : found, user, fault);
	else if (count > 1)
		refuse_ambiguous(config, name, fault);
	else
		refuse_unknown(config, name, fault);
	return NULL;
}

const struct config_host *hosts_find_login(const struct config *config, const char *name,
					   const char *user, const char *port, struct fault *fault)
{
	const struct config_host *host = hosts_find_unpinned(config, name, user, port, fault);

	if (!host || host->fingerprints.count > 0)
		return host;
	fault_set(fault, FAULT_BAD_CONFIG,
		  "%s:%zu: this [ssh] section has no fingerprint; the user can add one with "
		  "`belay check --scan %s --pin`",
		  shown(config->path), host->line, host->name);
	return NULL;
}

const struct config_host *hosts_find(const struct config *config, const char *name,
				     struct fault *fault)
{
	return hosts_find_login(config, name, "", "", fault);
}

const char *hosts_root_name(const struct config_root *root)
{
	return strchr(root->name, ':') + 1;
}

size_t hosts_list_roots(const struct config *config, const struct config_host *host,
			struct text *names)
{
	size_t count = 0;

	for (size_t i = 0; i < config->root_count; i++) {
		count += config->roots[i].host == host;
		if (names && config->roots[i].host == host)
			text_add_item(names, config->roots[i].name);
	}
	return count;
}

const struct config_root *hosts_find_root(const struct config *config,
					  const struct config_host *host, const char *name,
					  struct fault *fault)
{
	char buffer[FAULT_LIST_SIZE];
	struct text known = TEXT_OVER(buffer);

	for (size_t i = 0; i < config->root_count; i++)
		if (config->roots[i].host == host &&
		    strcasecmp(hosts_root_name(&config->roots[i]), name) == 0)
			return &config->roots[i];
	if (hosts_list_roots(config, host, &known) == 0)
		fault_set(fault, FAULT_DENIED,
			  "%s gives %s no root; ask the user to add a [root %s:NAME] section",
			  shown(config->path), host->name, host->name);
	else
		fault_set(fault, FAULT_DENIED,
			  "%s has no root %s:%s; use one of %s, or ask the user to add it",
			  shown(config->path), host->name, shown(name), text_elided_list(&known));
	return NULL;
}
