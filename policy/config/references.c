// SPDX-License-Identifier: MIT
#include "policy/config/references.h"

#include "policy/credentials/credentials.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

#define LONGEST_NAME 128
#define SHORTEST_PASSWORD 6
#define SHORTEST_KEY 16

#define WHERE_SECRETS_GO "put it in " CREDENTIALS_FILE " under a name like MY_SECRET"

static bool is_reference(const char *key)
{
	const char *last = strrchr(key, '_');

	return last && strcasecmp(last, "_ref") == 0;
}

static bool is_variable_name(const char *text)
{
	size_t length = strspn(text, UPPER LOWER DIGITS "_");

	return length > 0 && length <= LONGEST_NAME && !text[length] && !strchr(DIGITS, *text);
}

// Names are short words joined by underscores, or one word in capitals. Messages repeat a name, so
// doubt counts against it.
static bool looks_like_secret(const char *name)
{
	if (!strchr(name, '_') && strpbrk(name, LOWER) && strlen(name) >= SHORTEST_PASSWORD)
		return true;
	for (size_t length; *name; name += length + (name[length] == '_')) {
		length = strcspn(name, "_");
		if (length >= SHORTEST_KEY)
			return true;
	}
	return false;
}

// A run goes without every variable that is referred to.
static bool is_needed_in_run(const char *name)
{
	static const char *const needed[] = { "HOME", "LD_PRELOAD", "LOGNAME", "PATH",
					      "PWD",  "SHELL",      "USER" };

	for (size_t i = 0; i < COUNT_OF(needed); i++)
		if (strcmp(name, needed[i]) == 0)
			return true;
	return false;
}

static const char *complaint_about(const char *value)
{
	if (*value == '$')
		return "a reference is a bare name; write MY_SECRET, not $MY_SECRET";
	if (!is_variable_name(value) || looks_like_secret(value))
		return "this looks like a secret, not the name of one; " WHERE_SECRETS_GO
		       ", and write that name here";
	if (is_needed_in_run(value))
		return "a run needs this variable, and would go without it; choose another name";
	return NULL;
}

// Also from "${NAME}", "NAME," and their like.
static int add_what_is_meant(struct config_list *references, const char *value)
{
	const char *start = value + strspn(value, "${\"'= ");
	char *name = strndup(start, strspn(start, UPPER LOWER DIGITS "_"));
	int result = name ? 0 : -1;

	if (name && is_variable_name(name) && !is_needed_in_run(name) &&
	    (getenv(name) || !complaint_about(value)))
		result = config_list_add(references, name);
	free(name);
	return result;
}

int references_note(struct config_list *references, const struct line *line,
		    struct problem *problem)
{
	const char *complaint;

	if (!is_reference(line->name) || !*line->value)
		return 0;
	if (add_what_is_meant(references, line->value) < 0)
		return -1;
	complaint = complaint_about(line->value);
	return complaint ? problem_set(problem, "%s", complaint) : 0;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void references_tidy(struct config_list *references)
{
	char **items = references->items;
	size_t kept = 1;

	if (references->count == 0)
		return;
	qsort(items, references->count, sizeof(*items), by_name);
	for (size_t i = 1; i < references->count; i++) {
		if (strcmp(items[i], items[kept - 1]) == 0)
			free(items[i]);
		else
			items[kept++] = items[i];
	}
	references->count = kept;
}

int references_refuse_secret(const struct line *line, struct problem *problem)
{
	static const char *const signs[] = { "secret", "pass", "token", "access_key", "accesskey" };

	for (size_t i = 0; i < COUNT_OF(signs) && !is_reference(line->name); i++)
		if (strcasestr(line->name, signs[i]))
			return problem_set(
				problem, "a secret does not belong in this file; " WHERE_SECRETS_GO
					 ", and give that name to a key that ends in _ref");
	return 0;
}
