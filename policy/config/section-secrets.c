// SPDX-License-Identifier: MIT
// [secrets]. A mistake here stops a run from starting, since the run would hide too little.
#include "policy/config/section.h"

#include "common/array.h"
#include "policy/config/value.h"

#include <string.h>

static bool is_variable_pattern(const char *text)
{
	return !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789*")];
}

static int read_item(struct loader *loader, const struct line *line, void *field)
{
	struct config_list *list = field;
	char **item;

	if (is_variable_pattern(line->value) && line->value[strspn(line->value, "*")])
		return config_list_add(list, line->value);
	if (strpbrk(line->value, "*?["))
		return value_refuse(line, "a path takes no wildcards; name a file or its folder",
				    &loader->problem);
	item = ARRAY_PUSH(list->items, list->count);
	return item ? value_path(line, item, &loader->problem) : -1;
}

static const struct key secrets_keys[] = {
	{ "hide", read_item, offsetof(struct config_secrets, hide), KEY_REPEATS },
	{ "expose", read_item, offsetof(struct config_secrets, expose), KEY_REPEATS },
};

static int open_secrets(struct loader *loader, const struct line *heading)
{
	(void)heading;
	loader->record = &loader->config->secrets;
	return 0;
}

const struct section secrets_section = {
	.name = "secrets",
	.keys = secrets_keys,
	.key_count = COUNT_OF(secrets_keys),
	.open = open_secrets,
};
