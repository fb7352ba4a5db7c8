// SPDX-License-Identifier: MIT
#include "policy/rules/urls.h"

#include "common/shown.h"
#include "policy/rules/roots.h"

#include <string.h>
#include <strings.h>

void urls_add(struct text *list, const struct config_storage *storage, const char *path)
{
	text_add_item(list, rules_scheme(storage->kind));
	text_add(list, "://");
	text_add(list, storage->name);
	text_add_char(list, '/');
	text_add(list, shown(path));
}

// The start of a URL.
struct authority {
	enum storage_kind kind;
	char name[FAULT_LIST_SIZE];
};

// Returns the path, or NULL.
static const char *split_url(const char *url, struct authority *authority)
{
	for (enum storage_kind kind = 0; kind < STORAGE_KIND_COUNT; kind++) {
		size_t length = strlen(rules_scheme(kind));
		struct text name = TEXT_OVER(authority->name);

		if (strncasecmp(url, rules_scheme(kind), length) != 0 ||
		    !text_starts_with(url + length, "://"))
			continue;
		url += length + strlen("://");
		length = strcspn(url, "/");
		authority->kind = kind;
		text_add_bytes(&name, url, length);
		return length == 0 || name.overflowed ? NULL : url + length + (url[length] == '/');
	}
	return NULL;
}

static bool has_address(const struct config_storage *storage, const struct authority *authority)
{
	const struct storage_access *access = &storage->access;
	char with_port[FAULT_LIST_SIZE];

	if (storage->kind != authority->kind)
		return false;
	if (access->bucket)
		return strcmp(authority->name, access->bucket) == 0;
	snprintf(with_port, sizeof(with_port), "%s:%u", access->host, access->port);
	return strcasecmp(authority->name, access->host) == 0 ||
	       strcasecmp(authority->name, with_port) == 0;
}

// The URL is not repeated: it may hold a password.
static int refuse_unknown(const struct config *config, const struct authority *authority,
			  struct fault *fault)
{
	const char *scheme = rules_scheme(authority->kind);
	char buffer[FAULT_LIST_SIZE];
	struct text known = TEXT_OVER(buffer);

	for (size_t i = 0; i < config->storage_count; i++)
		if (!config->storages[i].disabled)
			urls_add(&known, &config->storages[i], "");
	if (known.length == 0)
		return fault_set(
			fault, FAULT_DENIED,
			"%s allows no connection; ask the user to add an [%s NAME] section",
			config->path ? shown(config->path) : "without a belay.ini, belay", scheme);
	return fault_set(fault, FAULT_DENIED,
			 "%s has no %s connection of that name; use one of %s, or ask the user to "
			 "add it",
			 shown(config->path), scheme, text_elided_list(&known));
}

static int locate(const struct config *config, const struct authority *authority,
		  struct location *location, struct fault *fault)
{
	char buffer[FAULT_LIST_SIZE];
	struct text candidates = TEXT_OVER(buffer);
	size_t count = 0;

	if (authority->kind == STORAGE_SSH) {
		const struct config_root *root = roots_find(config, authority->name, fault);

		location->storage = root ? &root->storage : NULL;
		return root ? 0 : -1;
	}
	for (size_t i = 0; i < config->storage_count; i++) {
		const struct config_storage *storage = &config->storages[i];

		if (storage->kind == authority->kind &&
		    strcasecmp(storage->name, authority->name) == 0) {
			location->storage = storage;
			return 0;
		}
		if (has_address(storage, authority)) {
			location->storage = storage;
			urls_add(&candidates, storage, "");
			count++;
		}
	}
	if (count == 1)
		return 0;
	location->storage = NULL;
	if (count == 0)
		return refuse_unknown(config, authority, fault);
	return fault_set(fault, FAULT_DENIED, "%s has several connections to %s; use one of %s",
			 shown(config->path), shown(authority->name),
			 text_elided_list(&candidates));
}

int urls_locate(const struct config *config, const char *url, struct location *location,
		struct fault *fault)
{
	struct authority authority;

	*location = (struct location){ .path = split_url(url, &authority) };
	if (config->remote_error)
		return fault_set(fault, FAULT_BAD_CONFIG, "%s", config->remote_error);
	if (!location->path)
		return fault_set(fault, FAULT_USAGE,
				 "not a remote URL; write s3://NAME/PATH, fds://NAME/PATH or "
				 "ftp://NAME/PATH");
	if (strchr(authority.name, '@'))
		return fault_set(fault, FAULT_USAGE,
				 "a URL takes no user or password, as belay supplies them; write "
				 "%s://NAME/PATH",
				 rules_scheme(authority.kind));
	return locate(config, &authority, location, fault);
}
