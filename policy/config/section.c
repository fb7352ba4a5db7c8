// SPDX-License-Identifier: MIT
#include "policy/config/section.h"

#include "common/text.h"
#include "policy/config/references.h"
#include "policy/config/value.h"

#include <strings.h>

#define LONGEST_KEY 24

int section_copy(char **field, const char *text)
{
	*field = strdup(text);
	return *field ? 0 : -1;
}

int section_read_size(struct loader *loader, const struct line *line, void *field)
{
	return value_size(line, field, &loader->problem);
}

int section_read_path(struct loader *loader, const struct line *line, void *field)
{
	return value_path(line, field, &loader->problem);
}

int section_read_port(struct loader *loader, const struct line *line, void *field)
{
	uint64_t port;

	if (value_number(line, UINT16_MAX, &port, &loader->problem) < 0)
		return -1;
	*(unsigned *)field = (unsigned)port;
	return port ? 0 : value_refuse(line, "not a port; write 1 to 65535", &loader->problem);
}

int section_read_switch(struct loader *loader, const struct line *line, void *field)
{
	return value_switch(line, field, &loader->problem);
}

// references_note has checked it.
int section_read_reference(struct loader *loader, const struct line *line, void *field)
{
	(void)loader;
	return section_copy(field, line->value);
}

static const struct key *find_key(const struct section *section, const char *name)
{
	for (size_t i = 0; i < section->key_count; i++)
		if (strcasecmp(section->keys[i].name, name) == 0)
			return &section->keys[i];
	return NULL;
}

unsigned section_line_of(const struct loader *loader, const char *name)
{
	const struct key *key = find_key(loader->section, name);
	unsigned line = (unsigned)map_get(&loader->set_at, (uintptr_t)key);

	return loader->section->is_named && line < loader->heading ? 0 : line;
}

static int read_key(struct loader *loader, const struct key *key, const struct line *line)
{
	unsigned earlier = section_line_of(loader, key->name);

	if (earlier && !(key->flags & KEY_REPEATS))
		return problem_set(&loader->problem,
				   "%s is already set on line %u; remove one of the two", key->name,
				   earlier);
	if (!*line->value)
		return problem_set(&loader->problem, "%s has no value; give one or remove the line",
				   key->name);
	if (key->read(loader, line, (char *)loader->record + key->offset) < 0)
		return -1;
	return map_set(&loader->set_at, (uintptr_t)key, line->number);
}

// A pasted secret can pass for a key, so only a plain word is repeated.
static int refuse_key(struct loader *loader, const char *key)
{
	const struct section *section = loader->section;
	bool plain =
		strlen(key) <= LONGEST_KEY && !key[strspn(key, "abcdefghijklmnopqrstuvwxyz_-")];
	char buffer[512];
	struct text names = TEXT_OVER(buffer);

	for (size_t i = 0; i < section->key_count; i++) {
		text_add(&names, i > 0 ? ", " : "");
		text_add(&names, section->keys[i].name);
	}
	return problem_set(&loader->problem, "unknown key %s%sin [%s]; use one of %s",
			   plain ? key : "", plain ? " " : "", section->name, buffer);
}

int section_read_setting(struct loader *loader, const struct line *line)
{
	const struct key *key = find_key(loader->section, line->name);

	if (!key && references_refuse_secret(line, &loader->problem) < 0)
		return -1;
	if (!loader->record)
		return 0;
	return key ? read_key(loader, key, line) : refuse_key(loader, line->name);
}

int section_close(struct loader *loader)
{
	const struct section *section = loader->section;

	loader->problem.line = loader->heading;
	if (section->close && section->close(loader) < 0)
		return -1;
	for (const struct key *key = section->keys; key < section->keys + section->key_count; key++)
		if (key->flags & KEY_REQUIRED && !section_line_of(loader, key->name))
			return problem_set(&loader->problem, "this [%s] section has no %s; add one",
					   section->name, key->name);
	return 0;
}

int section_refuse_namesake(struct loader *loader, size_t line)
{
	return problem_set(
		&loader->problem,
		"the section on line %zu has the same name; rename one of the two, or join them",
		line);
}
