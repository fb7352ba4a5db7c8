// SPDX-License-Identifier: MIT
#include "policy/rules/roots.h"

#include "common/path.h"
#include "common/shown.h"
#include "common/text.h"
#include "policy/rules/hosts.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

void roots_describe(struct config_root *root)
{
	root->storage = (struct config_storage){
		.kind = STORAGE_SSH,
		.name = root->name,
		.line = root->line,
		.access = { .host = root->host->host,
			    .port = root->host->port,
			    .user = root->host->user,
			    .root = root->path },
		.root = root,
	};
}

const struct config_root *roots_find(const struct config *config, const char *name,
				     struct fault *fault)
{
	size_t length = strcspn(name, ":");
	const struct config_host *host;
	char alias[FAULT_LIST_SIZE];

	snprintf(alias, sizeof(alias), "%.*s", (int)length, name);
	host = hosts_find(config, alias, fault);
	return host ? hosts_find_root(config, host, name + length + (name[length] == ':'), fault)
		    : NULL;
}

// ".." stays, for the rules to refuse: after a link it does not undo the name before it.
static void add_normalised(struct text *tidy, const char *path)
{
	bool directory = text_ends_with(path, "/") || text_ends_with(path, "/.");

	text_add(tidy, *path == '/' ? "/" : "");
	for (size_t length; *path; path += length + (path[length] != '\0')) {
		length = strcspn(path, "/");
		if (length == 0 || (length == 1 && *path == '.'))
			continue;
		text_add_bytes(tidy, path, length);
		text_add(tidy, path[length] || directory ? "/" : "");
	}
}

static int refuse_outside(const struct config *config, const struct config_host *host,
			  const char *path, struct fault *fault)
{
	char buffer[FAULT_LIST_SIZE];
	struct text known = TEXT_OVER(buffer);

	if (hosts_list_roots(config, host, &known) == 0)
		return fault_set(
			fault, FAULT_DENIED,
			"%s gives %s no root, so none of its files can be reached; ask the "
			"user to add a [root %s:NAME] section",
			shown(config->path), host->name, host->name);
	return fault_set(fault, FAULT_DENIED,
			 "\"%s\" is in no root of %s; name a path in one of %s, or ask the user to "
			 "add a root to %s",
			 *path ? shown(path) : "~", host->name, text_elided_list(&known),
			 shown(config->path));
}

static const struct config_root *deepest_holder(const struct config *config,
						const struct config_host *host, const char *path)
{
	const struct config_root *best = NULL;

	for (size_t i = 0; i < config->root_count; i++) {
		const struct config_root *root = &config->roots[i];

		if (root->host == host && path_within(path, root->path) &&
		    (!best || strlen(root->path) > strlen(best->path)))
			best = root;
	}
	return best;
}

const struct config_root *roots_innermost(const struct config *config,
					  const struct config_root *root, const char *path)
{
	char buffer[2 * PATH_MAX];
	struct text whole = TEXT_OVER(buffer);
	const struct config_root *inner;

	text_add(&whole, root->path);
	path_add(&whole, path);
	inner = deepest_holder(config, root->host, buffer);
	return inner && strcmp(inner->path, root->path) != 0 ? inner : root;
}

// These two leave in *path what is below the root.

static const struct config_root *take_absolute(const struct config *config,
					       const struct config_host *host,
					       const char *root_name, char **path,
					       struct fault *fault)
{
	const struct config_root *root = *root_name
						 ? hosts_find_root(config, host, root_name, fault)
						 : deepest_holder(config, host, *path);

	if (root && path_within(*path, root->path)) {
		*path += strlen(root->path);
		*path += **path == '/';
		return root;
	}
	if (root)
		fault_set(fault, FAULT_DENIED, "%s is outside the root %s; give a path below it",
			  shown(*path), root->name);
	else if (!*root_name)
		refuse_outside(config, host, *path, fault);
	return NULL;
}

static const struct config_root *take_name(const struct config *config,
					   const struct config_host *host, char **path,
					   struct fault *fault)
{
	char *name = *path, *end = strchrnul(name, '/');

	if (!*name || *name == '~') {
		refuse_outside(config, host, name, fault);
		return NULL;
	}
	*path = end + (*end == '/');
	*end = '\0';
	return hosts_find_root(config, host, name, fault);
}

char *roots_url(const struct config *config, const struct config_host *host, const char *root_name,
		const char *path, struct fault *fault)
{
	char buffer[PATH_MAX], *rest = buffer, *url;
	struct text tidy = TEXT_OVER(buffer);
	const struct config_root *root;

	add_normalised(&tidy, path);
	if (tidy.overflowed) {
		fault_set(fault, FAULT_USAGE, "the path is over %d bytes long; use a shorter one",
			  PATH_MAX - 1);
		return NULL;
	}
	if (*rest == '/')
		root = take_absolute(config, host, root_name, &rest, fault);
	else if (*root_name)
		root = hosts_find_root(config, host, root_name, fault);
	else
		root = take_name(config, host, &rest, fault);
	if (!root)
		return NULL;
	if (asprintf(&url, "%s://%s/%s", rules_scheme(STORAGE_SSH), root->name, rest) >= 0)
		return url;
	fault_errno(fault, "cannot read the path");
	return NULL;
}
