// SPDX-License-Identifier: MIT
// A prefix that matches nothing makes a deny rule useless without a word, so whatever reads like
// something other than plain bytes is refused. Single quotes vouch for it.
#include "policy/config/value.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_PREFIX 1024

static const char *literal_complaint(const char *prefix)
{
	if (strlen(prefix) > LONGEST_PREFIX)
		return "longer than a key can be; shorten it";
	for (const char *at = prefix; *at; at++) {
		size_t dots = at == prefix || at[-1] == '/' ? strspn(at, ".") : 0;

		if (iscntrl((unsigned char)*at))
			return "no path holds a control character; remove it";
		if ((dots == 1 || dots == 2) && (!at[dots] || at[dots] == '/'))
			return "no path holds . or ..; write the prefix from the top, or / for all";
	}
	return NULL;
}

static bool holds_separator(const char *prefix)
{
	for (; *prefix; prefix++)
		if (lines_space_length(prefix) || *prefix == ',' || *prefix == ';')
			return true;
	return false;
}

static const char *misreading_complaint(const struct line *line, const char *prefix)
{
	if (strstr(prefix, "://"))
		return "a prefix is not a URL; write only what follows the bucket or host";
	if (strpbrk(prefix, "*?[{"))
		return "a prefix has no wildcards but a final *; shorten it, or use 'single quotes' to keep them";
	if (line->quoting == QUOTED_NOT && holds_separator(prefix))
		return "this looks like several prefixes; give one a line, or put it in quotes";
	if (*prefix == '!' || *prefix == '~' || *prefix == '^')
		return "a leading !, ~ or ^ means nothing here; remove it, or use 'single quotes' to keep it";
	if (strstr(prefix, "//"))
		return "two slashes do not match one; remove one, or use 'single quotes' to keep both";
	return value_shell_complaint(line);
}

int value_prefix(const struct line *line, char **prefix, struct problem *problem)
{
	bool literal = line->quoting == QUOTED_SINGLE;
	const char *start = line->value, *complaint;
	size_t length;

	while (*start == '/' || text_starts_with(start, "./"))
		start++;
	length = strlen(start);
	while (!literal && length > 0 && start[length - 1] == '*')
		length--;
	*prefix = strndup(start, length);
	if (!*prefix)
		return -1;
	complaint =
		*line->value ? literal_complaint(start) : "the prefix is empty; write / for all";
	if (!complaint && !literal)
		complaint = misreading_complaint(line, *prefix);
	return complaint ? value_refuse(line, complaint, problem) : 0;
}
