// SPDX-License-Identifier: MIT
// [root ALIAS:NAME].
#include "policy/config/section.h"
#include "policy/rules/roots.h"

#include "common/array.h"
#include "common/text.h"
#include "policy/config/value.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#define MOST_ROOTS 1000

// The path is the server's, so nothing here can say where "~" or ".." leads.
static const char *tidy_path(const char *value, struct text *path)
{
	if (*value != '/')
		return "not an absolute path; write it in full from /, without ~";
	for (const char *at = value; *at; at++)
		if (iscntrl((unsigned char)*at))
			return "the path holds a control character; remove it";
	for (size_t length; *(value += strspn(value, "/")); value += length) {
		length = strcspn(value, "/");
		if (length <= 2 && strspn(value, ".") == length)
			return "the path holds . or ..; write it in full from /";
		text_add_char(path, '/');
		text_add_bytes(path, value, length);
	}
	text_add(path, path->length == 0 ? "/" : "");
	return path->overflowed ? "too long for a path; shorten it" : NULL;
}

static int read_path(struct loader *loader, const struct line *line, void *field)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	const char *complaint = tidy_path(line->value, &path);

	if (!complaint && line->quoting == QUOTED_NOT && strchr(buffer, '*'))
		complaint = "a root is one folder, with all below it; remove the *";
	if (!complaint)
		complaint = value_shell_complaint(line);
	return complaint ? value_refuse(line, complaint, &loader->problem)
			 : section_copy(field, buffer);
}

static int read_access(struct loader *loader, const struct line *line, void *field)
{
	return value_choice(line, (const char *[]){ "read-only", "read-write" }, field,
			    &loader->problem);
}

#define ROOT(field) offsetof(struct config_root, field)

static const struct key root_keys[] = {
	{ "path", read_path, ROOT(path), KEY_REQUIRED },
	{ "access", read_access, ROOT(writable), 0 },
	{ "max_file", section_read_size, ROOT(max_file), 0 },
	{ "auto", section_read_switch, ROOT(automatic), 0 },
};

static bool is_root_name(char *name)
{
	char *colon = strchr(name, ':');
	bool valid;

	if (!colon)
		return false;
	*colon = '\0';
	valid = value_is_name(name) && value_is_name(colon + 1);
	*colon = ':';
	return valid;
}

static int open_root(struct loader *loader, const struct line *heading)
{
	struct config *config = loader->config;
	struct config_root *root = ARRAY_PUSH(config->roots, config->root_count);

	if (!root || section_copy(&root->name, heading->value) < 0)
		return -1;
	root->line = heading->number;
	root->max_file = MIB;
	loader->record = root;
	if (!is_root_name(root->name))
		return problem_set(
			&loader->problem,
			"write [root ALIAS:NAME], with the alias of an [ssh] section and a "
			"name of letters, digits, ., _ and -");
	if (config->root_count > MOST_ROOTS)
		return problem_set(&loader->problem, "more than %d roots; remove some", MOST_ROOTS);
	for (const struct config_root *other = config->roots; other < root; other++)
		if (strcasecmp(other->name, root->name) == 0)
			return section_refuse_namesake(loader, other->line);
	return 0;
}

int section_link_roots(struct loader *loader)
{
	struct config *config = loader->config;

	for (size_t i = 0; i < config->root_count && !config->remote_error; i++) {
		struct config_root *root = &config->roots[i];
		size_t length = strcspn(root->name, ":");

		for (size_t j = 0; j < config->host_count; j++)
			if (strncasecmp(config->hosts[j].name, root->name, length) == 0 &&
			    !config->hosts[j].name[length])
				root->host = &config->hosts[j];
		loader->problem.line = (unsigned)root->line;
		if (!root->host)
			return problem_set(
				&loader->problem,
				"no [ssh] section has this alias; add one, or correct the alias");
		roots_describe(root);
	}
	return 0;
}

const struct section root_section = {
	.name = "root",
	.keys = root_keys,
	.key_count = COUNT_OF(root_keys),
	.is_named = true,
	.open = open_root,
};
