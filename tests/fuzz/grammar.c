// SPDX-License-Identifier: MIT
// A second opinion on what is JSON. Each function moves *at past what it names, or is false.
#include "tests/fuzz/fuzz.h"

#include <string.h>

static bool take_value(const char **at);

static bool take(const char **at, const char *word)
{
	bool found = strncmp(*at, word, strlen(word)) == 0;

	*at += found ? strlen(word) : 0;
	return found;
}

static bool take_one_of(const char **at, const char *set)
{
	return **at && strchr(set, **at) && ++*at;
}

static bool take_run_of(const char **at, const char *set)
{
	const char *start = *at;

	while (take_one_of(at, set))
		;
	return *at > start;
}

static void skip_space(const char **at)
{
	take_run_of(at, " \t\r\n");
}

static bool take_number(const char **at)
{
	static const char digits[] = "0123456789";

	take(at, "-");
	if ((!take(at, "0") && !take_run_of(at, digits)) ||
	    (take(at, ".") && !take_run_of(at, digits)))
		return false;
	if (!take_one_of(at, "eE"))
		return true;
	take_one_of(at, "+-");
	return take_run_of(at, digits);
}

static bool take_escape(const char **at)
{
	if (!take(at, "u"))
		return take_one_of(at, "\"\\/bfnrt");
	for (int i = 0; i < 4; i++)
		if (!take_one_of(at, "0123456789abcdefABCDEF"))
			return false;
	return true;
}

static bool take_string(const char **at)
{
	if (!take(at, "\""))
		return false;
	while (**at != '"')
		if ((unsigned char)**at < ' ' || (*(*at)++ == '\\' && !take_escape(at)))
			return false;
	return take(at, "\"");
}

static bool take_member(const char **at)
{
	skip_space(at);
	if (!take_string(at))
		return false;
	skip_space(at);
	return take(at, ":") && take_value(at);
}

static bool take_list(const char **at, bool (*take_item)(const char **at), const char *end)
{
	skip_space(at);
	if (take(at, end))
		return true;
	do {
		if (!take_item(at))
			return false;
	} while (take(at, ","));
	return take(at, end);
}

static bool take_value(const char **at)
{
	bool found;

	skip_space(at);
	if (take(at, "{"))
		found = take_list(at, take_member, "}");
	else if (take(at, "["))
		found = take_list(at, take_value, "]");
	else if (**at == '"')
		found = take_string(at);
	else
		found = take(at, "true") || take(at, "false") || take(at, "null") ||
			take_number(at);
	skip_space(at);
	return found;
}

bool is_json(const char *text, size_t size)
{
	const char *at = text;

	return take_value(&at) && at == text + size && is_utf8(text, size);
}
