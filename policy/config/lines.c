// SPDX-License-Identifier: MIT
// inih decides what is a setting and finds its key. Left to read a whole file, it would split lines
// at 199 bytes, join an indented line to the one above, and cut section names at 49 bytes; the
// switches for these exist only in Debian's build. So it gets the start of one line at a time, and
// values and headings are taken from the full line.
#include "policy/config/lines.h"

#include "common/text.h"

#include <ini.h>
#include <string.h>

// Word processors turn straight quotes into curly ones.
static const struct quotes {
	const char *open, *close;
	enum quoting quoting;
} quotes[] = {
	{ "\"", "\"", QUOTED_DOUBLE },
	{ "'", "'", QUOTED_SINGLE },
	{ "\u201c", "\u201d", QUOTED_DOUBLE },
	{ "\u2018", "\u2019", QUOTED_SINGLE },
};

// Text pasted from a page brings no-break spaces, and files joined together bring their BOMs.
static const char *const spaces[] = { " ", "\t", "\f", "\v", "\u00a0", "\u3000", UTF8_BOM };

size_t lines_space_length(const char *text)
{
	// The gate reads the whole file for each request, and nearly all of it is this.
	if ((unsigned char)*text > ' ' && (unsigned char)*text <= '~')
		return 0;
	for (size_t i = 0; i < COUNT_OF(spaces); i++)
		if (text_starts_with(text, spaces[i]))
			return strlen(spaces[i]);
	return 0;
}

const char *lines_pasted_complaint(const char *text, size_t length)
{
	for (const char *at = text; at < text + length; at++) {
		if ((unsigned char)*at <= '~')
			continue;
		if (lines_space_length(at) > 1 && !text_starts_with(at, UTF8_BOM))
			return "a no-break or wide space, as in text copied from a page; type a plain one";
		for (size_t i = 0; i < COUNT_OF(quotes); i++)
			if (strlen(quotes[i].open) > 1 && text_starts_with(at, quotes[i].open))
				return "curly quotes do not quote; write straight ones";
	}
	return NULL;
}

static char *skip_space(char *text)
{
	for (size_t length; (length = lines_space_length(text)) > 0;)
		text += length;
	return text;
}

static char *trim(char *text)
{
	char *start = skip_space(text), *end = start;

	for (char *at = start; *at; at = skip_space(end))
		end = at + 1;
	*end = '\0';
	return start;
}

static bool is_comment(const char *text)
{
	return *text == '#' || *text == ';';
}

static bool is_blank(char *text)
{
	text = skip_space(text);
	return !*text || is_comment(text);
}

// Passes over a quoted word, as in `notify = say "run #1"`, or else one byte.
static char *step(char *text, bool may_open)
{
	char *close = may_open && (*text == '"' || *text == '\'') ? strchr(text + 1, *text) : NULL;

	return (close ? close : text) + 1;
}

static void cut_comment(char *text)
{
	for (bool may_open = true; *text;) {
		char *next = skip_space(text);

		if (next > text && is_comment(next)) {
			*text = '\0';
		} else if (next > text) {
			text = next;
			may_open = true;
		} else {
			text = step(text, may_open);
			may_open = text[-1] == '=';
		}
	}
}

void lines_take_value(char *text, struct line *line)
{
	char *start = skip_space(text);

	for (const struct quotes *pair = quotes; pair < quotes + COUNT_OF(quotes); pair++) {
		char *end;

		if (!text_starts_with(start, pair->open))
			continue;
		end = strstr(start + strlen(pair->open), pair->close);
		if (end && is_blank(end + strlen(pair->close))) {
			*end = '\0';
			line->value = start + strlen(pair->open);
			line->quoting = pair->quoting;
			return;
		}
	}
	cut_comment(text);
	line->value = trim(text);
}

char *lines_split(char *text)
{
	char *rest;

	while (*text && !lines_space_length(text))
		text++;
	rest = skip_space(text);
	*text = '\0';
	return rest;
}

static void take_heading(char *text, struct line *line)
{
	char *end = strchr(text, ']'), *name;

	if (!end)
		line->garbled = "this heading is not closed; end it with ]";
	else if (!is_blank(end + 1))
		line->garbled = "text follows the heading; give it a line of its own";
	if (end)
		*end = '\0';
	name = trim(text + 1);
	line->is_heading = true;
	line->name = name;
	line->value = lines_split(name);
}

static int note_key(void *context, const char *section, const char *key, const char *value)
{
	(void)section, (void)value;
	text_add(context, key);
	return 1;
}

static void take_setting(char *text, struct text *key, struct line *line)
{
	char buffer[INI_MAX_LINE - 2];
	struct text start = TEXT_OVER(buffer);

	for (char *at = text; *at && !start.overflowed;) {
		char *next = skip_space(at);

		text_add_bytes(&start, next > at ? " " : at, 1);
		at = next > at ? next : at + 1;
	}
	cut_comment(buffer);
	if (ini_parse_string(buffer, note_key, key) != 0 || key->length == 0) {
		line->garbled =
			"this is not a setting; write KEY = VALUE, a [section] or a # comment";
		line->name = text;
		lines_take_value(lines_split(text), line);
		return;
	}
	line->name = key->bytes;
	lines_take_value(text + strcspn(text, "=:") + 1, line);
}

static int read_line(char *text, lines_visit *visit, void *context, struct problem *problem)
{
	char buffer[INI_MAX_LINE];
	struct text key = TEXT_OVER(buffer);
	struct line line = { .number = problem->line };

	if (is_blank(text))
		return 0;
	text = skip_space(text);
	if (*text == '[')
		take_heading(text, &line);
	else
		take_setting(text, &key, &line);
	return visit(&line, context);
}

int lines_read(char *text, size_t size, lines_visit *visit, void *context, struct problem *problem)
{
	const char *last = text + size;

	if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
		return problem_set(problem, "the file is in UTF-16; save it as UTF-8");
	for (problem->line = 1; text < last; problem->line++) {
		char *end = text + strcspn(text, "\r\n");
		size_t ending = text_starts_with(end, "\r\n") ? 2 : 1;

		if (!*end && end < last)
			return problem_set(
				problem,
				"a NUL byte, as in UTF-16 or a damaged file; save it as UTF-8 text");
		*end = '\0';
		if (read_line(text, visit, context, problem) < 0)
			return -1;
		text = end < last ? end + ending : end;
	}
	problem->line = 0;
	return 0;
}
