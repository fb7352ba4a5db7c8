// SPDX-License-Identifier: MIT
// .env has no standard, and a project's is written for other programs. So other variables are only
// stepped over, and the one that is wanted is refused where those programs would disagree on it.
#include "policy/credentials/secrets.h"

#include "common/text.h"
#include "policy/config/lines.h"

#include <stdbool.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
#define NAME_BYTES CAPITALS "abcdefghijklmnopqrstuvwxyz.-"

struct value {
	const char *start, *end; // inside the quotes, if there are any
	char quote;              // or NUL
	bool misquoted;
};

static const char *skip_space(const char *at)
{
	for (size_t length; (length = *at == '\r' ? 1 : lines_space_length(at)) > 0;)
		at += length;
	return at;
}

static const char *line_end(const char *at, const char *last)
{
	const char *end = memchr(at, '\n', (size_t)(last - at));

	return end ? end : last;
}

// Sets *name_length, and returns what follows the "=", or NULL if the line sets nothing.
static const char *split(const char **name, size_t *name_length)
{
	const char *at = skip_space(*name);

	if (text_starts_with(at, "export") && lines_space_length(at + strlen("export")))
		at = skip_space(at + strlen("export"));
	*name = at;
	*name_length = strspn(at, NAME_BYTES);
	at = skip_space(at + *name_length);
	return *name_length > 0 && (*at == '=' || text_starts_with(at, ": ")) ? at + 1 : NULL;
}

// The quote may close on a later line, but only a comment may follow it.
static const char *closing_quote(const char *open, const char *last)
{
	const char *at = open + 1, *after;

	while (at < last && *at != *open)
		at += *at == '\\' && *open == '"' && at + 1 < last ? 2 : 1;
	if (at == last)
		return NULL;
	after = skip_space(at + 1);
	return after == last || *after == '\n' || *after == '#' ? at : NULL;
}

static struct value find_value(const char *at, const char *last)
{
	struct value value = { .start = skip_space(at) };
	bool opens = *value.start && strchr("\"'`", *value.start);
	const char *close = opens ? closing_quote(value.start, last) : NULL;

	if (close)
		return (struct value){ value.start + 1, close, *value.start, false };
	value.misquoted = opens || lines_pasted_complaint(value.start, 1);
	value.end = value.start;
	for (const char *next; (next = skip_space(at)) < last && *next != '\n';) {
		if (*next == '#' && next > at)
			break;
		value.end = at = next + 1;
	}
	return value;
}

static bool asks_for_expansion(const struct value *value)
{
	const char *start = value->start;

	if (value->quote == '\'' || start == value->end)
		return false;
	if (value->quote == '`')
		return true;
	if (*start == '$' && start + 1 + strspn(start + 1, CAPITALS) == value->end)
		return true;
	for (const char *at = start; at + 1 < value->end; at += *at == '\\' ? 2 : 1)
		if (*at == '$' && (at[1] == '{' || at[1] == '('))
			return true;
	return false;
}

static void unescape(const struct value *value, struct secret *secret)
{
	static const char escaped[] = "\"\\$`nr", meant[] = "\"\\$`\n\r";

	for (const char *at = value->start; at < value->end; at++) {
		bool escapes = value->quote == '"' && *at == '\\' && at[1];
		const char *known = escapes ? strchr(escaped, at[1]) : NULL;

		secret_add(secret, known ? &meant[known - escaped] : at, 1);
		at += known != NULL;
	}
}

static int take(const struct value *value, struct secret *secret, struct problem *problem)
{
	problem->line = secret->line;
	if (value->misquoted)
		return problem_set(problem, "a quote is unmatched or curly; put one pair of plain "
					    "quotes around the whole value");
	if (asks_for_expansion(value))
		return problem_set(problem, "variables and commands are not expanded; write the "
					    "value itself, in single quotes");
	unescape(value, secret);
	return 0;
}

int secrets_read_dotenv(const char *text, size_t size, const char *name, struct secret *secret,
			struct problem *problem)
{
	const char *last = text + size;
	struct value wanted = { 0 };
	unsigned line = 1;

	if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
		return problem_set(problem, "the file is in UTF-16; save it as UTF-8");
	if (line_end(text, last) == last && strcspn(text, "\r") + 1 < strlen(text))
		return problem_set(problem, "its lines end in CR alone; save it with LF or CRLF");
	for (const char *at = text; at < last; line++) {
		size_t length;
		const char *rest = split(&at, &length), *end = line_end(at, last);

		if (rest) {
			struct value value = find_value(rest, last);

			// The last one counts, as in a shell.
			if (length == strlen(name) && memcmp(at, name, length) == 0) {
				wanted = value;
				secret->line = line;
			}
			for (; end < value.end; line++)
				end = line_end(end + 1, last);
		}
		at = end < last ? end + 1 : last;
	}
	return wanted.start ? take(&wanted, secret, problem) : 0;
}
