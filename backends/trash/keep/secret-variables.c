// SPDX-License-Identifier: MIT
#include "backends/trash/keep/secret-variables.h"

#include "backends/trash/keep/settings.h"
#include "common/macros.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

// fnmatch may allocate.
static bool matches(const char *pattern, const char *name, const char *end)
{
	const char *star = NULL, *resume = name;

	while (name < end) {
		if (*pattern == '*') {
			star = ++pattern;
			resume = name;
		} else if (*pattern == *name) {
			pattern++;
			name++;
		} else if (star) {
			pattern = star;
			name = ++resume;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

static bool is_secret_name(const char *patterns, const char *name, const char *end)
{
	FOR_EACH_LISTED (pattern, patterns)
		if (matches(pattern + (*pattern == SECRET_EXCEPTION), name, end))
			return *pattern != SECRET_EXCEPTION;
	return false;
}

bool secret_variable(const char *patterns, const char *assignment)
{
	return is_secret_name(patterns, assignment, assignment + strcspn(assignment, "="));
}

// What follows the quotes or brackets that open at `at`, or NULL if the line does not close them.
static char *skip_group(char *at)
{
	const char open = *at, close = (char)(open == '(' ? ')' : open == '{' ? '}' : open);
	unsigned depth = 1;

	while (*++at && *at != '\n') {
		if (*at == '\\' && open != '\'' && at[1])
			at++;
		else if (*at == close && --depth == 0)
			return at + 1;
		else if (*at == open)
			depth++;
	}
	return NULL;
}

// The word stops short of a group that is left open, such as the quotes of an alias around it.
static char *word_end(char *at)
{
	while (*at && !strchr(" \t\r\n;&|<>)}", *at)) {
		char *group = at + (*at == '$' && (at[1] == '(' || at[1] == '{')), *next = at + 1;

		if (strchr("\"'`({", *group))
			next = skip_group(group);
		else if (*at == '\\' && at[1])
			next = at + 2;
		if (!next)
			break;
		at = next;
	}
	return at;
}

// Returns the start of the value that is given to the name which ends at `end`, or NULL.
static char *value_after(char *end, const char *line)
{
	line += strspn(line, " \t#");
	if (*end == '=')
		return end + 1;
	if (*end == ' ' && (text_starts_with(line, "set -") || text_starts_with(line, "setenv ")))
		return end + strspn(end, " ");
	return NULL;
}

bool secret_variables_blank(const char *patterns, char *script)
{
	const char *line = script;
	bool found = false;

	for (char *at = script; *at;) {
		char *end = at + strspn(at, NAME_BYTES), *value = NULL;

		if (*at == '\n')
			line = at + 1;
		if (end > at && (at == script || !strchr("${", at[-1])))
			value = value_after(end, line);
		if (value && is_secret_name(patterns, at, end)) {
			memset(at, '_', (size_t)(end - at));
			end = word_end(value);
			memset(value, '_', (size_t)(end - value));
			found = true;
		}
		at = end > at ? end : at + 1;
	}
	return found;
}

bool secret_is_template(const char *name)
{
	static const char words[][12] = { "example", "sample", "template", "dist", "test" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strstr(name, words[i]))
			return true;
	return false;
}
