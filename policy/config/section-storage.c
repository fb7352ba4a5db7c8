// SPDX-License-Identifier: MIT
// [s3 NAME], [fds NAME] and [ftp NAME].
#include "policy/config/section.h"

#include "common/array.h"
#include "policy/config/value.h"
#include "policy/rules/rules.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MOST_STORAGES 1000

static int read_name(struct loader *loader, const struct line *line, void *field)
{
	return value_name(line, field, &loader->problem);
}

static int read_endpoint(struct loader *loader, const struct line *line, void *field)
{
	return value_endpoint(line, field, &loader->problem);
}

static int read_host(struct loader *loader, const struct line *line, void *field)
{
	return value_host(line, field, &loader->problem);
}

static int read_tls(struct loader *loader, const struct line *line, void *field)
{
	static const char *const words[] = {
		[STORAGE_TLS_NONE] = "none",
		[STORAGE_TLS_EXPLICIT] = "explicit",
		[STORAGE_TLS_IMPLICIT] = "implicit",
	};
	unsigned index;

	if (value_word(line, words, &index, &loader->problem) < 0)
		return -1;
	*(enum storage_tls *)field = index;
	return 0;
}

static int read_encryption(struct loader *loader, const struct line *line, void *field)
{
	static const char *const words[] = { "AES256", "aws:kms", "aws:kms:dsse" };
	unsigned index;

	if (value_word(line, words, &index, &loader->problem) < 0)
		return -1;
	return section_copy(field, words[index]);
}

static int read_kms_key(struct loader *loader, const struct line *line, void *field)
{
	for (const char *at = line->value; *at; at++)
		if (*at <= ' ' || *at > '~')
			return value_refuse(line, "not a key's id, alias or ARN", &loader->problem);
	return section_copy(field, line->value);
}

// Stores have classes of their own, all in capitals.
static int read_storage_class(struct loader *loader, const struct line *line, void *field)
{
	if (value_name(line, field, &loader->problem) < 0)
		return -1;
	for (char *at = *(char **)field; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	return 0;
}

static int read_line_of_yes(struct loader *loader, const struct line *line, void *field)
{
	bool on;

	if (value_switch(line, &on, &loader->problem) < 0)
		return -1;
	*(size_t *)field = on ? line->number : 0;
	return 0;
}

static struct config_rule *add_rule(struct config_rules *rules, const struct line *line)
{
	struct config_rule *rule = ARRAY_PUSH(rules->items, rules->count);

	if (rule)
		rule->line = line->number;
	return rule;
}

static int read_rule(struct loader *loader, const struct line *line, void *field)
{
	struct config_rule *rule = add_rule(field, line);

	return rule ? value_prefix(line, &rule->prefix, &loader->problem) : -1;
}

static const char *find_operation(const char *word)
{
	for (enum action action = 0; action < ACTION_COUNT; action++)
		if (strcasecmp(word, rules_action_name(action)) == 0)
			return rules_action_name(action);
	return strcmp(word, "*") == 0 ? "*" : NULL;
}

static int split_auto(char *words, struct line line, struct config_rule *rule,
		      struct problem *problem)
{
	char *rest = lines_split(words);
	const char *operation = find_operation(words);

	if (!operation)
		return value_refuse(
			&line,
			"not an operation; start with one of mkdir, delete, move, copy, "
			"download and upload, or with *",
			problem);
	if (section_copy(&rule->operation, operation) < 0)
		return -1;
	if (!*rest)
		return section_copy(&rule->prefix, "");
	if (*rest != '*' && find_operation(rest))
		return value_refuse(&line, "this looks like two operations; give one a line",
				    problem);
	line.value = rest;
	if (line.quoting == QUOTED_NOT)
		lines_take_value(rest, &line);
	return value_prefix(&line, &rule->prefix, problem);
}

static int read_auto(struct loader *loader, const struct line *line, void *field)
{
	struct config_rule *rule = add_rule(field, line);
	char *words = rule ? strdup(line->value) : NULL;
	int result = words ? split_auto(words, *line, rule, &loader->problem) : -1;

	free(words);
	return result;
}

static int read_profile(struct loader *loader, const struct line *line, void *field)
{
	(void)loader;
	return section_copy(field, line->value);
}

#define STORAGE(field) offsetof(struct config_storage, field)

// clang-format off
#define SHARED_KEYS \
	{ "ca_file", section_read_path, STORAGE(access.ca_file), 0 }, \
	{ "allow", read_rule, STORAGE(allow), KEY_REPEATS }, \
	{ "deny", read_rule, STORAGE(deny), KEY_REPEATS }, \
	{ "auto", read_auto, STORAGE(automatic), KEY_REPEATS }, \
	{ "read_only", read_line_of_yes, STORAGE(read_only), 0 }, \
	{ "disabled", read_line_of_yes, STORAGE(disabled), 0 }
// clang-format on

static const struct key s3_keys[] = {
	{ "endpoint", read_endpoint, STORAGE(access.endpoint), 0 },
	{ "region", read_name, STORAGE(access.region), 0 },
	{ "bucket", read_name, STORAGE(access.bucket), KEY_REQUIRED },
	{ "path_style", section_read_switch, STORAGE(access.path_style), 0 },
	{ "access_key_ref", section_read_reference, STORAGE(user_ref), 0 },
	{ "secret_key_ref", section_read_reference, STORAGE(secret_ref), 0 },
	{ "profile", read_profile, STORAGE(profile), 0 },
	{ "session_token_ref", section_read_reference, STORAGE(session_token_ref), 0 },
	{ "encryption", read_encryption, STORAGE(access.encryption), 0 },
	{ "kms_key", read_kms_key, STORAGE(access.kms_key), 0 },
	{ "storage_class", read_storage_class, STORAGE(access.storage_class), 0 },
	SHARED_KEYS,
};

static const struct key fds_keys[] = {
	{ "endpoint", read_endpoint, STORAGE(access.endpoint), KEY_REQUIRED },
	{ "bucket", read_name, STORAGE(access.bucket), KEY_REQUIRED },
	{ "access_key_ref", section_read_reference, STORAGE(user_ref), KEY_REQUIRED },
	{ "secret_key_ref", section_read_reference, STORAGE(secret_ref), KEY_REQUIRED },
	SHARED_KEYS,
};

static const struct key ftp_keys[] = {
	{ "host", read_host, STORAGE(access.host), KEY_REQUIRED },
	{ "port", section_read_port, STORAGE(access.port), 0 },
	{ "tls", read_tls, STORAGE(access.tls), KEY_REQUIRED },
	{ "user_ref", section_read_reference, STORAGE(user_ref), KEY_REQUIRED },
	{ "password_ref", section_read_reference, STORAGE(secret_ref), KEY_REQUIRED },
	SHARED_KEYS,
};

static int check_name(struct loader *loader, const struct config_storage *storage)
{
	const struct config *config = loader->config;

	if (!value_is_name(storage->name))
		return problem_set(&loader->problem,
				   "write [%s NAME], with a name of letters, digits, ., _ and -",
				   loader->section->name);
	if (config->storage_count > MOST_STORAGES)
		return problem_set(&loader->problem, "more than %d connections; remove some",
				   MOST_STORAGES);
	for (const struct config_storage *other = config->storages; other < storage; other++)
		if (other->kind == storage->kind && strcasecmp(other->name, storage->name) == 0)
			return section_refuse_namesake(loader, other->line);
	return 0;
}

static int open_storage(struct loader *loader, const struct line *heading)
{
	struct config *config = loader->config;
	struct config_storage *storage = ARRAY_PUSH(config->storages, config->storage_count);

	if (!storage || section_copy(&storage->name, heading->value) < 0)
		return -1;
	while (strcmp(rules_scheme(storage->kind), loader->section->name) != 0)
		storage->kind++;
	storage->line = heading->number;
	config->has_kind[storage->kind] = true;
	loader->record = storage;
	return check_name(loader, storage);
}

static int refer(struct loader *loader, char **field, const char *name)
{
	return section_copy(field, name) < 0 ? -1
					     : config_list_add(&loader->config->references, name);
}

static int use_aws_variables(struct loader *loader, struct config_storage *storage)
{
	if (refer(loader, &storage->user_ref, "AWS_ACCESS_KEY_ID") < 0 ||
	    refer(loader, &storage->secret_ref, "AWS_SECRET_ACCESS_KEY") < 0)
		return -1;
	if (storage->session_token_ref)
		return 0;
	storage->token_is_optional = true;
	return refer(loader, &storage->session_token_ref, "AWS_SESSION_TOKEN");
}

// AWS's certificates cover one label in front of the service's name.
static bool is_host_label(const char *bucket)
{
	return bucket && !bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

static int close_s3(struct loader *loader)
{
	struct config_storage *storage = loader->record;
	struct storage_access *access = &storage->access;

	if (!section_line_of(loader, "path_style"))
		access->path_style = access->endpoint || !is_host_label(access->bucket);
	if (!access->region)
		access->region = strdup("us-east-1");
	if (!access->region)
		return -1;
	if (access->kms_key && access->encryption && strcmp(access->encryption, "AES256") == 0)
		return problem_set(&loader->problem,
				   "kms_key needs encryption = aws:kms, not AES256");
	if (storage->profile &&
	    (storage->user_ref || storage->secret_ref || storage->session_token_ref))
		return problem_set(
			&loader->problem,
			"this [s3] section has both a profile and a _ref key; remove one of the two");
	if (storage->profile)
		return 0;
	if (!storage->user_ref && !storage->secret_ref)
		return use_aws_variables(loader, storage);
	if (!storage->user_ref || !storage->secret_ref)
		return problem_set(
			&loader->problem,
			"this [s3] section has no %s; add one, or leave out both keys to "
			"use the AWS_* variables",
			storage->user_ref ? "secret_key_ref" : "access_key_ref");
	return 0;
}

static int close_ftp(struct loader *loader)
{
	struct config_storage *storage = loader->record;

	if (!storage->access.port)
		storage->access.port = storage->access.tls == STORAGE_TLS_IMPLICIT ? 990 : 21;
	return 0;
}

const struct section s3_section = {
	.name = "s3",
	.keys = s3_keys,
	.key_count = COUNT_OF(s3_keys),
	.is_named = true,
	.open = open_storage,
	.close = close_s3,
};

const struct section fds_section = {
	.name = "fds",
	.keys = fds_keys,
	.key_count = COUNT_OF(fds_keys),
	.is_named = true,
	.open = open_storage,
};

const struct section ftp_section = {
	.name = "ftp",
	.keys = ftp_keys,
	.key_count = COUNT_OF(ftp_keys),
	.is_named = true,
	.open = open_storage,
	.close = close_ftp,
};
