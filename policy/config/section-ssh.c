// SPDX-License-Identifier: MIT
// [ssh ALIAS].
#include "policy/config/section.h"

#include "common/array.h"
#include "common/duration.h"
#include "common/text.h"
#include "policy/config/value.h"
#include "policy/rules/shell.h"
#include "policy/rules/variables.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MOST_HOSTS 1000
#define MOST_SECONDS (30 * DAY)

#define FINGERPRINT_PREFIX "SHA256:"
#define FINGERPRINT_DIGITS 43
#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define BASE64 LETTERS_AND_DIGITS "+/"

static int read_host(struct loader *loader, const struct line *line, void *field)
{
	char **host = field;

	if (strchr(line->value, '@'))
		return value_refuse(line, "the user does not belong here; give it as user = NAME",
				    &loader->problem);
	if (value_host(line, host, &loader->problem) < 0)
		return -1;
	if (**host == '[') {
		memmove(*host, *host + 1, strlen(*host));
		*strchr(*host, ']') = '\0';
	}
	return 0;
}

// Directory services give names such as ann@lab and LAB\ann.
static int read_user(struct loader *loader, const struct line *line, void *field)
{
	for (const char *at = line->value; *at; at++)
		if (iscntrl((unsigned char)*at) || *at == ':' || lines_space_length(at) > 0)
			return value_refuse(line, "write the login name alone", &loader->problem);
	return section_copy(field, line->value);
}

static int read_fingerprint(struct loader *loader, const struct line *line, void *field)
{
	const char *digits =
		strncasecmp(line->value, FINGERPRINT_PREFIX, strlen(FINGERPRINT_PREFIX))
			? ""
			: line->value + strlen(FINGERPRINT_PREFIX);
	const char *rest = digits + strspn(digits, BASE64);
	char plain[sizeof(FINGERPRINT_PREFIX) + FINGERPRINT_DIGITS];

	if (rest - digits != FINGERPRINT_DIGITS || (*rest && strcmp(rest, "=") != 0))
		return value_refuse(
			line,
			"not a fingerprint; write SHA256: and its 43 characters alone, or remove the "
			"line and run `belay check --scan ALIAS --pin`",
			&loader->problem);
	snprintf(plain, sizeof(plain), FINGERPRINT_PREFIX "%.*s", FINGERPRINT_DIGITS, digits);
	return config_list_add(field, plain);
}

static int read_key_file(struct loader *loader, const struct line *line, void *field)
{
	char **path = field;

	if (section_read_path(loader, line, path) < 0)
		return -1;
	if (text_ends_with(*path, ".pub"))
		return value_refuse(line, "this is the public key; name the file without .pub",
				    &loader->problem);
	return config_list_add(&loader->config->key_files, *path);
}

static int read_timeout(struct loader *loader, const struct line *line, void *field)
{
	if (!duration_parse(line->value, field) || *(uint64_t *)field > MOST_SECONDS)
		return value_refuse(
			line,
			"write a whole number of seconds, or a time like 90m or 24h, up to 30d",
			&loader->problem);
	if (*(uint64_t *)field == 0)
		return value_refuse(line, "every command would time out; write 1 or more",
				    &loader->problem);
	return 0;
}

static int read_max_output(struct loader *loader, const struct line *line, void *field)
{
	if (section_read_size(loader, line, field) < 0)
		return -1;
	if (*(uint64_t *)field == 0)
		return value_refuse(line, "no command could print anything; write a size like 1M",
				    &loader->problem);
	return 0;
}

static int read_variable(struct loader *loader, const struct line *line, void *field)
{
	const char *name = line->value;

	if (isdigit((unsigned char)*name) || name[strspn(name, LETTERS_AND_DIGITS "_")])
		return value_refuse(
			line, "write one variable's name alone, and each on a line of its own",
			&loader->problem);
	if (variable_loads_code(name))
		return value_refuse(
			line,
			"this variable can make a program load other code, which no rule would have judged; "
			"remove the line, and set it in a script on the host",
			&loader->problem);
	return config_list_add(field, name);
}

static int read_rule(struct loader *loader, const struct line *line, void *field)
{
	struct config_commands *rules = field;
	struct config_command *rule = ARRAY_PUSH(rules->items, rules->count);
	const char *complaint;

	if (!rule || section_copy(&rule->text, line->value) < 0)
		return -1;
	rule->line = line->number;
	complaint = shell_split_rule(line->value, rule);
	return complaint ? value_refuse(line, complaint, &loader->problem) : 0;
}

#define HOST(field) offsetof(struct config_host, field)

static const struct key ssh_keys[] = {
	{ "host", read_host, HOST(host), KEY_REQUIRED },
	{ "port", section_read_port, HOST(port), 0 },
	{ "user", read_user, HOST(user), KEY_REQUIRED },
	// hosts_find insists on one. To do so here would stop the scan that finds it.
	{ "fingerprint", read_fingerprint, HOST(fingerprints), KEY_REPEATS },
	{ "key_file", read_key_file, HOST(key_file), 0 },
	{ "passphrase_ref", section_read_reference, HOST(passphrase_ref), 0 },
	{ "agent", section_read_switch, HOST(agent), 0 },
	{ "password_ref", section_read_reference, HOST(password_ref), 0 },
	{ "timeout", read_timeout, HOST(timeout), 0 },
	{ "max_timeout", read_timeout, HOST(max_timeout), 0 },
	{ "env", read_variable, HOST(variables), KEY_REPEATS },
	{ "max_output", read_max_output, HOST(max_output), 0 },
	{ "auto", read_rule, HOST(automatic), KEY_REPEATS },
	{ "allow", read_rule, HOST(allow), KEY_REPEATS },
	{ "deny", read_rule, HOST(deny), KEY_REPEATS },
};

static int open_ssh(struct loader *loader, const struct line *heading)
{
	struct config *config = loader->config;
	struct config_host *host = ARRAY_PUSH(config->hosts, config->host_count);

	if (!host)
		return -1;
	*host = (struct config_host){
		.line = heading->number,
		.port = 22,
		.timeout = 120,
		.max_timeout = DAY,
		.max_output = MIB,
	};
	// Even if belay logs in another way, the agent may hold a key that the host accepts.
	if (section_copy(&host->name, heading->value) < 0 ||
	    config_list_add(&config->references, AGENT_VARIABLE) < 0)
		return -1;
	config->has_kind[STORAGE_SSH] = true;
	loader->record = host;
	if (!value_is_name(host->name) || *host->name == '-')
		return problem_set(
			&loader->problem,
			"write [ssh ALIAS], with an alias of letters, digits, ., _ and -");
	if (config->host_count > MOST_HOSTS)
		return problem_set(&loader->problem, "more than %d hosts; remove some", MOST_HOSTS);
	for (const struct config_host *other = config->hosts; other < host; other++)
		if (strcasecmp(other->name, host->name) == 0)
			return section_refuse_namesake(loader, other->line);
	return 0;
}

static int close_ssh(struct loader *loader)
{
	struct config_host *host = loader->record;
	int ways = (host->key_file != NULL) + host->agent + (host->password_ref != NULL);

	if (host->max_timeout < host->timeout)
		host->max_timeout = host->timeout;
	if (ways != 1)
		return problem_set(&loader->problem,
				   "this [ssh] section has %s to log in; give one of key_file, "
				   "agent = yes and password_ref",
				   ways == 0 ? "no way" : "several ways");
	if (host->passphrase_ref && !host->key_file)
		return problem_set(
			&loader->problem,
			"passphrase_ref unlocks a key_file, and there is none; remove it");
	return 0;
}

const struct section ssh_section = {
	.name = "ssh",
	.keys = ssh_keys,
	.key_count = COUNT_OF(ssh_keys),
	.is_named = true,
	.open = open_ssh,
	.close = close_ssh,
};
