// SPDX-License-Identifier: MIT
#include "shims/remote/script-lines.h"

#include "common/text.h"

#include <string.h>

#define BLANKS " \t"

// A line ends with LF, CR LF or CR. Nothing is read past that: a person may be typing.
static int read_bytes(struct script_line *line, FILE *input, struct fault *fault)
{
	struct text text = TEXT_OVER(line->bytes);
	int byte = getc(input);

	if (byte == '\n' && line->after_return)
		byte = getc(input);
	for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(input)) {
		text_add_char(&text, (char)byte);
		if (byte == '\0')
			return fault_set(
				fault, FAULT_USAGE,
				"the script holds a NUL byte, as UTF-16 does; save it as UTF-8");
		if (text.overflowed)
			return fault_set(fault, FAULT_USAGE, "a line takes fewer than %d bytes",
					 SCRIPT_LONGEST_LINE);
	}
	line->after_return = byte == '\r';
	if (ferror(input))
		return fault_errno(fault, "cannot read the script");
	return byte != EOF || text.length > 0;
}

// Quotes and backslashes keep blanks. Returns what follows the word, or NULL for an open quote.
static char *unquote(char *word)
{
	char *to = word, *at = word, quote = '\0';

	if (*at == '"' || *at == '\'')
		quote = *at++;
	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (*at == quote) {
			quote = '\0';
			continue;
		}
		if (*at == '\\' && at[1] && strchr(" \"'\\", at[1]))
			at++;
		*to++ = *at;
	}
	at += *at != '\0';
	*to = '\0';
	return quote ? NULL : at;
}

// After a command, "#name#" is a file.
static bool starts_comment(const struct script_line *line, const char *at)
{
	return *at == '#' && (line->count == 0 || !at[1] || strchr(BLANKS, at[1]));
}

static int split(struct script_line *line, char *at, struct fault *fault)
{
	for (line->count = 0; *(at += strspn(at, BLANKS)) && !starts_comment(line, at);) {
		if (line->count == SCRIPT_MOST_WORDS)
			return fault_set(fault, FAULT_USAGE, "a line takes at most %d words",
					 SCRIPT_MOST_WORDS);
		line->words[line->count++] = at;
		at = unquote(at);
		if (!at)
			return fault_set(fault, FAULT_USAGE, "a quote is not closed");
		// From an unset variable, it would mean the current directory.
		if (!*line->words[line->count - 1])
			return fault_set(fault, FAULT_USAGE, "a word is empty");
	}
	line->words[line->count] = NULL;
	return 1;
}

int script_line_read(struct script_line *line, FILE *input, struct fault *fault)
{
	int result = read_bytes(line, input, fault);
	bool marked = text_starts_with(line->bytes, UTF8_BOM);

	line->number++;
	return result <= 0 ? result
			   : split(line, line->bytes + (marked ? strlen(UTF8_BOM) : 0), fault);
}
