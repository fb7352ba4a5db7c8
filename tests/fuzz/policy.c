// SPDX-License-Identifier: MIT
// Input: a belay.ini.
#include "tests/fuzz/fuzz.h"

#include "policy/config/config.h"

#include <inttypes.h>
#include <stdlib.h>

#define URL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:[]"

// These check a part of the policy, and write it out for comparison.

static void add_text(FILE *out, const char *text)
{
	fprintf(out, "%s\n", text ? text : "none");
}

static void add_error(FILE *out, const char *error)
{
	REQUIRE(is_fit_message(error) && !strstr(error, CANARY));
	add_text(out, error);
}

static void add_path(FILE *out, const char *path)
{
	REQUIRE(!path || (*path == '/' && has_no_dots(path) && !strstr(path, "//") &&
			  (!path[1] || path[strlen(path) - 1] != '/')));
	add_text(out, path);
}

// It goes into URLs and headers as it is.
static void add_name(FILE *out, const char *name)
{
	REQUIRE(!name || (*name && !name[strspn(name, URL_SAFE)]));
	add_text(out, name);
}

// Messages repeat it.
static void add_reference(FILE *out, const char *name)
{
	REQUIRE(!name || !strstr(name, CANARY));
	add_name(out, name);
}

static void add_list(FILE *out, const struct config_list *list, void (*add)(FILE *, const char *))
{
	fprintf(out, "%zu\n", list->count);
	for (size_t i = 0; i < list->count; i++)
		add(out, list->items[i]);
}

static void add_size(FILE *out, uint64_t size)
{
	REQUIRE(size <= INT64_MAX || size == UINT64_MAX);
	fprintf(out, "%" PRIu64 "\n", size);
}

// A run is kept from the variables in that list, and from no others.
static void check_hidden(const struct config *config, const char *reference)
{
	bool listed = !reference;

	for (size_t i = 0; i < config->references.count && !listed; i++)
		listed = strcmp(config->references.items[i], reference) == 0;
	REQUIRE(listed);
}

static void add_rules(FILE *out, const struct config_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++) {
		REQUIRE(*rules->items[i].prefix != '/' && has_no_dots(rules->items[i].prefix));
		add_text(out, rules->items[i].prefix);
		add_text(out, rules->items[i].operation);
		add_size(out, rules->items[i].line);
	}
}

static void add_storage(FILE *out, const struct config *config,
			const struct config_storage *storage)
{
	const struct storage_access *access = &storage->access;
	const char *references[] = { storage->user_ref, storage->secret_ref,
				     storage->session_token_ref };

	REQUIRE(storage->user_ref && storage->secret_ref);
	REQUIRE(storage->kind == STORAGE_FTP ? access->host && access->port : !!access->bucket);
	add_name(out, storage->name);
	add_name(out, access->endpoint ? strstr(access->endpoint, "://") + 3 : NULL);
	add_name(out, access->region);
	add_name(out, access->bucket);
	add_name(out, access->host);
	add_path(out, access->ca_file);
	for (size_t i = 0; i < sizeof(references) / sizeof(*references); i++) {
		add_reference(out, references[i]);
		check_hidden(config, references[i]);
	}
	add_rules(out, &storage->allow);
	add_rules(out, &storage->deny);
	add_rules(out, &storage->automatic);
	fprintf(out, "%u %d %d %zu %zu\n", access->port, access->tls, access->path_style,
		storage->read_only, storage->disabled);
}

static void add_commands(FILE *out, const struct config_commands *rules)
{
	for (size_t i = 0; i < rules->count; i++) {
		REQUIRE(rules->items[i].words.count > 0 || rules->items[i].takes_more);
		add_list(out, &rules->items[i].words, add_text);
		add_size(out, rules->items[i].takes_more);
	}
}

static void add_host(FILE *out, const struct config *config, const struct config_host *host)
{
	REQUIRE(host->host && host->user && host->port && host->timeout && host->max_output);
	REQUIRE(!!host->key_file + host->agent + !!host->password_ref == 1);
	add_name(out, host->name);
	add_name(out, host->host);
	add_text(out, host->user);
	add_path(out, host->key_file);
	add_reference(out, host->password_ref);
	add_reference(out, host->passphrase_ref);
	check_hidden(config, host->password_ref);
	check_hidden(config, host->passphrase_ref);
	add_list(out, &host->fingerprints, add_text);
	add_commands(out, &host->allow);
	add_commands(out, &host->deny);
	add_commands(out, &host->automatic);
}

static void add_remote_half(FILE *out, const struct config *config)
{
	add_size(out, config->remote.max_transfer);
	add_size(out, config->remote.keep_limit);
	add_list(out, &config->remote.notify, add_text);
	for (size_t i = 0; i < config->storage_count; i++)
		add_storage(out, config, &config->storages[i]);
	for (size_t i = 0; i < config->host_count; i++)
		add_host(out, config, &config->hosts[i]);
	for (const struct config_root *root = config->roots;
	     root && root < config->roots + config->root_count; root++) {
		REQUIRE(root->host && root->path);
		add_name(out, root->name);
		add_path(out, root->path);
		fprintf(out, "%d %d\n", root->writable, root->automatic);
	}
	add_list(out, &config->artifacts.domains, add_name);
}

static void add_config(FILE *out, const struct config *config)
{
	const struct config_trash *trash = &config->trash;

	add_path(out, trash->root);
	add_size(out, trash->retention_days);
	add_size(out, trash->max_size);
	add_size(out, trash->min_free);
	add_size(out, trash->max_copy);
	add_list(out, &trash->scratch, add_text);
	add_list(out, &trash->exclude, add_path);
	add_list(out, &config->references, add_reference);
	add_list(out, &config->key_files, add_path);
	fprintf(out, "%d %d\n", trash->desktop, trash->proceed);
	if (config->remote_error)
		add_error(out, config->remote_error);
	else
		add_remote_half(out, config);
}

static char *meaning_of(const char *text, size_t size)
{
	char *error, *meaning;
	struct config *config = fuzz_load_policy(text, size, &error);
	FILE *out = open_memstream(&meaning, &size);

	REQUIRE(out && !config != !error);
	if (config)
		add_config(out, config);
	else
		add_error(out, error);
	REQUIRE(fclose(out) == 0);
	config_free(config);
	free(error);
	return meaning;
}

void fuzz_policy(const char *input, size_t size)
{
	char *meaning = meaning_of(input, size);

	if (strcspn(input, "\r") == size && !strstr(meaning, "UTF-16")) {
		char *saved = fuzz_windows_copy(input, " \t", &size);
		char *again = meaning_of(saved, size);

		REQUIRE(strcmp(meaning, again) == 0);
		free(again);
		free(saved);
	}
	free(meaning);
}
