// SPDX-License-Identifier: MIT
// Paths and patterns. What a shell or a .gitignore would read another way is refused: taken
// literally, it would name some other file without a word.
#include "policy/config/value.h"

#include "common/path.h"

#include <ctype.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *value_shell_complaint(const struct line *line)
{
	const char *value = line->value;

	if (line->quoting == QUOTED_SINGLE)
		return NULL;
	if (line->quoting == QUOTED_NOT &&
	    (strchr(value, '"') || *value == '\'' || strstr(value, "/'")))
		return "a quote is unmatched or inside; put one pair around the whole value";
	if (strchr(value, '\\'))
		return "a backslash means nothing here; remove it, or use 'single quotes' to keep it";
	for (const char *at = value; (at = strchr(at, '$')); at++)
		if (isalpha((unsigned char)at[1]) || at[1] == '{' || at[1] == '(')
			return "variables are not expanded; use ~ or the full path, or 'single quotes' to keep the $";
	return NULL;
}

static bool holds_second_path(const char *value)
{
	for (const char *at = value; (at = strpbrk(at, " \t,:;")); at++)
		if (at[1] == '/' || text_starts_with(at + 1, "~/"))
			return true;
	return false;
}

static const char *path_complaint(const struct line *line)
{
	if (*line->value != '/' && *line->value != '~')
		return "not an absolute path; start it with / or ~/";
	if (line->quoting == QUOTED_NOT && holds_second_path(line->value))
		return "this looks like several paths; give one a line, or put it in quotes";
	return NULL;
}

static bool has_component(const char *path, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = path; (at = strstr(at, name)); at++)
		if ((at == path || at[-1] == '/') && (!at[length] || at[length] == '/'))
			return true;
	return false;
}

static const char *pattern_complaint(const struct line *line)
{
	const char *value = line->value;

	if (line->quoting == QUOTED_NOT && strpbrk(value, " \t,;"))
		return "this looks like several patterns; give one a line, or put it in quotes";
	if (*value == '!')
		return "a pattern cannot be negated; remove the line";
	if (strstr(value, "**"))
		return "** is not needed, as a pattern matches at any depth and covers all below; remove it";
	if (strcmp(value, ".") == 0 || text_starts_with(value, "./") || has_component(value, ".."))
		return "a pattern has no current folder; remove . and .., or start it with / or ~/";
	return NULL;
}

// Cuts the last component. If that is a link, ".." leads to the directory above its target.
static void go_up(struct text *path)
{
	char real[PATH_MAX];

	if (realpath(path->bytes, real)) {
		text_cut(path, 0);
		text_add(path, real);
	}
	text_cut(path, path_dir_length(path->bytes));
}

static void add_components(struct text *path, const char *more)
{
	while (*(more += strspn(more, "/")) && !path->overflowed) {
		size_t length = strcspn(more, "/");

		if (length == 2 && text_starts_with(more, "..")) {
			go_up(path);
		} else if (length > 1 || *more != '.') {
			if (path->length > 0)
				path_add(path, "");
			text_add_bytes(path, more, length);
		}
		more += length;
	}
}

static const char *home_folder(char *spare, size_t spare_size)
{
	const char *home = getenv("HOME");
	struct passwd entry, *user;

	if (home && *home == '/')
		return home;
	getpwuid_r(geteuid(), &entry, spare, spare_size, &user);
	return user && *user->pw_dir == '/' ? user->pw_dir : NULL;
}

// Makes the path so far match itself alone.
static void disarm_wildcards(struct text *path)
{
	char plain[PATH_MAX];

	memcpy(plain, path->bytes, path->length + 1);
	text_cut(path, 0);
	for (const char *at = plain; *at; at++) {
		if (strchr("*?[", *at))
			text_add_bytes(path, (const char[]){ '[', *at, ']' }, 3);
		else
			text_add_char(path, *at);
	}
}

enum form {
	FORM_PATH,
	FORM_PATTERN
};

// Returns a complaint, or NULL.
static const char *expand(const char *value, enum form form, struct text *path)
{
	if (*value == '/' || *value == '~')
		text_add_char(path, '/');
	if (*value == '~') {
		char spare[2 * PATH_MAX];
		const char *home = home_folder(spare, sizeof(spare));

		if (*++value && *value != '/')
			return "only ~ and ~/ are expanded; write the full path, or [~] in a pattern";
		if (!home)
			return "your home folder is unknown; set HOME, or write the full path";
		add_components(path, home);
		if (form == FORM_PATTERN)
			disarm_wildcards(path);
	}
	add_components(path, value);
	if (path->overflowed)
		return "too long for a path; shorten it";
	return strcmp(path->bytes, "/") == 0 ? "this is every file; name a folder below /" : NULL;
}

static int take(const struct line *line, enum form form, char **result, struct problem *problem)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	const char *complaint = value_shell_complaint(line);

	if (!complaint)
		complaint = form == FORM_PATH ? path_complaint(line) : pattern_complaint(line);
	if (!complaint)
		complaint = expand(line->value, form, &path);
	if (complaint)
		return value_refuse(line, complaint, problem);
	*result = strdup(buffer);
	return *result ? 0 : -1;
}

int value_path(const struct line *line, char **path, struct problem *problem)
{
	return take(line, FORM_PATH, path, problem);
}

int value_pattern(const struct line *line, char **pattern, struct problem *problem)
{
	return take(line, FORM_PATTERN, pattern, problem);
}
