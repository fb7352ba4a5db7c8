// SPDX-License-Identifier: MIT
// Hands each line of belay.ini to its section. A mistake in the remote half is noted and reading
// goes on, since the trash's settings and the names of credentials may still be to come.
#include "policy/config/config.h"

#include "common/array.h"
#include "policy/config/references.h"
#include "policy/config/section.h"
#include "policy/config/trusted.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FILE_LIMIT MIB

static const struct section *const sections[] = {
	&trash_section, &remote_section, &s3_section,        &fds_section,     &ftp_section,
	&ssh_section,   &root_section,   &artifacts_section, &secrets_section,
};

int config_list_add(struct config_list *list, const char *item)
{
	char *copy = strdup(item);
	char **slot = copy ? ARRAY_PUSH(list->items, list->count) : NULL;

	if (!slot) {
		free(copy);
		return -1;
	}
	*slot = copy;
	return 0;
}

void config_list_clear(struct config_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct config_list){ 0 };
}

static bool in_remote_half(const struct loader *loader)
{
	return loader->section && loader->section != &trash_section &&
	       loader->section != &secrets_section;
}

// Returns -1 if the problem ends the load.
static int note_problem(struct loader *loader)
{
	struct config *config = loader->config;

	if (!in_remote_half(loader) || !loader->problem.cause)
		return -1;
	if (!config->remote_error)
		config->remote_error = problem_take(&loader->problem, config->path);
	free(loader->problem.cause);
	loader->problem.cause = NULL;
	return config->remote_error ? 0 : -1;
}

static int close_section(struct loader *loader)
{
	if (loader->record && section_close(loader) < 0)
		return note_problem(loader);
	return 0;
}

// Finds [s3] for [s3:logs] as well, so that the slip counts as one in the remote half.
static const struct section *find_section(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		size_t length = strlen(sections[i]->name);

		if (strncasecmp(sections[i]->name, name, length) == 0 &&
		    !isalnum((unsigned char)name[length]))
			return sections[i];
	}
	return NULL;
}

static int read_heading(struct loader *loader, const struct line *line)
{
	const struct section *section = find_section(line->name);
	struct problem *problem = &loader->problem;
	int opened;

	loader->section = section;
	loader->record = NULL;
	loader->heading = problem->line = line->number;
	// Even under a faulty heading, the keys tell which variables hold credentials.
	opened = section ? section->open(loader, line) : 0;
	if (line->garbled)
		return problem_set(problem, "%s", line->garbled);
	if (!section || strcasecmp(section->name, line->name) != 0)
		return problem_set(
			problem,
			"unknown section; write [trash], [remote], [secrets], [s3 NAME], "
			"[fds NAME], [ftp NAME], [ssh ALIAS], [root ALIAS:NAME] or [artifacts]");
	if (!section->is_named && *line->value)
		return problem_set(problem, "this section takes no name; write [%s]",
				   section->name);
	return opened;
}

static int read_setting(struct loader *loader, const struct line *line)
{
	struct problem *problem = &loader->problem;
	int noted = 0;

	if (in_remote_half(loader))
		noted = references_note(&loader->config->references, line, problem);
	if (line->garbled)
		return problem_set(problem, "%s", line->garbled);
	if (!loader->section)
		return problem_set(problem, "this comes before any section; put [trash] above it");
	return noted < 0 ? -1 : section_read_setting(loader, line);
}

static int read_line(const struct line *line, void *context)
{
	struct loader *loader = context;
	int result;

	if (line->is_heading && close_section(loader) < 0)
		return -1;
	result = line->is_heading ? read_heading(loader, line) : read_setting(loader, line);
	if (result < 0 && note_problem(loader) < 0)
		return -1;
	loader->problem.line = line->number;
	return 0;
}

static int finish(struct loader *loader)
{
	if (close_section(loader) < 0)
		return -1;
	loader->section = &root_section;
	return section_link_roots(loader) < 0 ? note_problem(loader) : 0;
}

static int read_file(struct loader *loader, const char *path)
{
	size_t size;
	char *text = trusted_read(path, TRUST_WRITERS, FILE_LIMIT, &size, &loader->problem);
	int result = -1;

	if (text)
		loader->config->path = strdup(path);
	if (loader->config->path &&
	    lines_read(text, size, read_line, loader, &loader->problem) == 0)
		result = finish(loader);
	references_tidy(&loader->config->references);
	free(text);
	map_clear(&loader->set_at);
	return result;
}

struct config *config_load(const char *path, char **error)
{
	struct loader loader = { .config = calloc(1, sizeof(struct config)) };

	*error = NULL;
	if (loader.config) {
		loader.config->trash = trash_defaults;
		loader.config->remote = remote_defaults;
		loader.config->artifacts = artifacts_defaults;
		if (!path || read_file(&loader, path) == 0)
			return loader.config;
	}
	*error = problem_take(&loader.problem, path ? path : "belay.ini");
	config_free(loader.config);
	return NULL;
}

static void free_rules(struct config_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++) {
		free(rules->items[i].prefix);
		free(rules->items[i].operation);
	}
	free(rules->items);
}

static void free_storage(struct config_storage *storage)
{
	free(storage->name);
	free((char *)storage->access.endpoint);
	free((char *)storage->access.region);
	free((char *)storage->access.bucket);
	free((char *)storage->access.host);
	free((char *)storage->access.ca_file);
	free((char *)storage->access.encryption);
	free((char *)storage->access.kms_key);
	free((char *)storage->access.storage_class);
	free(storage->profile);
	free(storage->user_ref);
	free(storage->secret_ref);
	free(storage->session_token_ref);
	free_rules(&storage->allow);
	free_rules(&storage->deny);
	free_rules(&storage->automatic);
}

static void free_commands(struct config_commands *commands)
{
	for (size_t i = 0; i < commands->count; i++) {
		config_list_clear(&commands->items[i].words);
		free(commands->items[i].text);
	}
	free(commands->items);
}

static void free_host(struct config_host *host)
{
	free(host->name);
	free(host->host);
	free(host->user);
	config_list_clear(&host->fingerprints);
	config_list_clear(&host->variables);
	free(host->key_file);
	free(host->passphrase_ref);
	free(host->password_ref);
	free_commands(&host->allow);
	free_commands(&host->deny);
	free_commands(&host->automatic);
}

static void free_ssh(struct config *config)
{
	for (size_t i = 0; i < config->host_count; i++)
		free_host(&config->hosts[i]);
	free(config->hosts);
	for (size_t i = 0; i < config->root_count; i++) {
		free(config->roots[i].name);
		free(config->roots[i].path);
	}
	free(config->roots);
	config_list_clear(&config->artifacts.domains);
	free(config->artifacts.ca_file);
	config_list_clear(&config->key_files);
}

void config_free(struct config *config)
{
	if (!config)
		return;
	free(config->path);
	free(config->trash.root);
	config_list_clear(&config->trash.scratch);
	config_list_clear(&config->trash.exclude);
	config_list_clear(&config->trash.housekeeping);
	config_list_clear(&config->secrets.hide);
	config_list_clear(&config->secrets.expose);
	free(config->remote_error);
	config_list_clear(&config->remote.notify);
	for (size_t i = 0; i < config->storage_count; i++)
		free_storage(&config->storages[i]);
	free(config->storages);
	free_ssh(config);
	config_list_clear(&config->references);
	free(config);
}
