// SPDX-License-Identifier: MIT
#include "policy/config/section.h"

#include "common/array.h"
#include "common/shown.h"
#include "policy/config/value.h"

#include <string.h>

// Both lists travel to every guarded process.
#define LISTS_LIMIT ((size_t)8192)
// A century, which still fits in 64 bits of nanoseconds.
#define MOST_DAYS UINT64_C(36500)

static int read_days(struct loader *loader, const struct line *line, void *field)
{
	return value_number(line, MOST_DAYS, field, &loader->problem);
}

static int read_hours(struct loader *loader, const struct line *line, void *field)
{
	return value_number(line, MOST_DAYS * 24, field, &loader->problem);
}

static int read_mode(struct loader *loader, const struct line *line, void *field)
{
	return value_choice(line, (const char *[]){ "dir", "system" }, field, &loader->problem);
}

static int read_on_failure(struct loader *loader, const struct line *line, void *field)
{
	return value_choice(line, (const char *[]){ "refuse", "proceed" }, field, &loader->problem);
}

static int count_item(struct loader *loader, const char *item)
{
	loader->lists_size += strlen(item) + 1;
	if (loader->lists_size <= LISTS_LIMIT)
		return 0;
	return problem_set(&loader->problem,
			   "scratch and exclude together pass %s; use fewer or shorter ones",
			   shown_size(LISTS_LIMIT));
}

static int read_scratch(struct loader *loader, const struct line *line, void *field)
{
	struct config_list *list = field;
	char **item = ARRAY_PUSH(list->items, list->count);

	if (!item || value_pattern(line, item, &loader->problem) < 0)
		return -1;
	return count_item(loader, *item);
}

static int read_exclude(struct loader *loader, const struct line *line, void *field)
{
	struct config_list *list = field;
	char **item;

	if (strpbrk(line->value, "*?["))
		return value_refuse(
			line, "exclude takes no wildcards; name a folder or file, or use scratch",
			&loader->problem);
	item = ARRAY_PUSH(list->items, list->count);
	if (!item || value_path(line, item, &loader->problem) < 0)
		return -1;
	return count_item(loader, *item);
}

static int read_housekeeping(struct loader *loader, const struct line *line, void *field)
{
	if (strpbrk(line->value, "*?["))
		return value_refuse(line,
				    "housekeeping takes no wildcards; name a directory or file",
				    &loader->problem);
	return read_exclude(loader, line, field);
}

const struct config_trash trash_defaults = {
	.labels = true,
	.retention_days = 14,
	.grace_hours = 24,
	.max_size = 5 * GIB,
	.min_free = GIB,
	.max_copy = UINT64_MAX,
};

#define TRASH(field) offsetof(struct config_trash, field)

static const struct key trash_keys[] = {
	{ "root", section_read_path, TRASH(root), 0 },
	{ "mode", read_mode, TRASH(desktop), 0 },
	{ "retention_days", read_days, TRASH(retention_days), 0 },
	{ "max_size", section_read_size, TRASH(max_size), 0 },
	{ "grace_hours", read_hours, TRASH(grace_hours), 0 },
	{ "min_free", section_read_size, TRASH(min_free), 0 },
	{ "max_copy", section_read_size, TRASH(max_copy), 0 },
	{ "on_failure", read_on_failure, TRASH(proceed), 0 },
	{ "labels", section_read_switch, TRASH(labels), 0 },
	{ "scratch", read_scratch, TRASH(scratch), KEY_REPEATS },
	{ "housekeeping", read_housekeeping, TRASH(housekeeping), KEY_REPEATS },
	{ "exclude", read_exclude, TRASH(exclude), KEY_REPEATS },
};

static int open_trash(struct loader *loader, const struct line *heading)
{
	(void)heading;
	loader->record = &loader->config->trash;
	return 0;
}

const struct section trash_section = {
	.name = "trash",
	.keys = trash_keys,
	.key_count = COUNT_OF(trash_keys),
	.open = open_trash,
};
