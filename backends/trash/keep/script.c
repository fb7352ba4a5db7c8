// SPDX-License-Identifier: MIT
#include "backends/trash/keep/script.h"

#include "common/text.h"

#include <string.h>

#define DELIMITERS " \t\r\n;&|()<>"

// Returns what follows the `...`, $(...), ${...} or (...) that starts here.
static char *skip_substitution(char *at)
{
	int quote = 0;
	int depth = 0;

	if (*at == '`') {
		for (at++; *at && *at != '`'; at++)
			at += *at == '\\' && at[1];
		return at + (*at != '\0');
	}
	for (; *at; at++) {
		if (*at == '\\' && at[1] && quote != '\'')
			at++;
		else if (quote)
			quote = *at == quote ? 0 : quote;
		else if (*at == '<' && at[1] == '<')
			return at + strlen(at); // a here-document's text may hold anything
		else if (*at == '\'' || *at == '"')
			quote = (unsigned char)*at;
		else if (*at == '(' || *at == '{')
			depth++;
		else if ((*at == ')' || *at == '}') && --depth == 0)
			return at + 1;
	}
	return at;
}

static char *read_word(struct script_reader *reader)
{
	char *word = reader->next + strspn(reader->next, " \t"), *in = word, *out = word;
	bool escapes = false; // within $'...'
	int quote = 0;

	while (*in) {
		bool is_array = !quote && *in == '(' && out > word && out[-1] == '=';

		if (is_array || (quote != '\'' &&
				 (*in == '`' || (*in == '$' && (in[1] == '(' || in[1] == '{'))))) {
			in = skip_substitution(in);
			*out++ = '$';
		} else if (!quote && strchr(DELIMITERS, *in)) {
			break;
		} else if (*in == '\\' && in[1] && (quote != '\'' || escapes)) {
			if (in[1] != '\n')
				*out++ = in[1];
			in += 2;
		} else if (quote ? *in == quote : *in == '\'' || *in == '"') {
			escapes = !quote && out > word && out[-1] == '$';
			quote = quote ? 0 : (unsigned char)*in;
			in++;
		} else {
			*out++ = *in++;
		}
	}
	reader->next = in;
	reader->displaced = *in;
	*out = '\0';
	return word;
}

static void restore(struct script_reader *reader)
{
	if (reader->displaced)
		*reader->next = reader->displaced;
	reader->displaced = '\0';
}

static void skip_here_document(struct script_reader *reader)
{
	size_t length = strlen(reader->marker);

	for (bool ended = length == 0; !ended && *reader->next;) {
		char *line = reader->next + strspn(reader->next, "\t"),
		     *end = strchrnul(line, '\n');

		ended = (size_t)(end - line) == length && memcmp(line, reader->marker, length) == 0;
		reader->next = end + (*end != '\0');
	}
	reader->marker[0] = '\0';
}

static bool take(struct script_reader *reader, const char *symbol)
{
	bool found = text_starts_with(reader->next, symbol);

	reader->next += found ? strlen(symbol) : 0;
	return found;
}

// Returns whether it is one that writes a file.
static bool read_redirection(struct script_reader *reader, struct script_token *token)
{
	bool writes = *reader->next != '<' && reader->next[1] != '&';
	bool is_document = !take(reader, "<<<") && (take(reader, "<<-") || take(reader, "<<"));

	token->kind = SCRIPT_OUTPUT;
	token->symbol = take(reader, ">>") || take(reader, "&>>") ? ">>" : ">";
	reader->next += strspn(reader->next, "<>&|");
	token->word = read_word(reader);
	if (is_document) {
		bool is_second = *reader->marker;
		struct text marker = TEXT_OVER(reader->marker);

		text_add(&marker, token->word);
		if (is_second || marker.overflowed || marker.length == 0)
			*reader = (struct script_reader){ .next = strchr(token->word, '\0') };
	}
	return writes && *token->word;
}

static const char *read_separator(struct script_reader *reader)
{
	if (take(reader, "&&"))
		return " &&";
	if (take(reader, "||"))
		return " ||";
	if (take(reader, "|"))
		return " |";
	if (take(reader, "&"))
		return " &";
	if (*reader->next++ == '\n')
		skip_here_document(reader);
	return ";";
}

bool script_read(struct script_reader *reader, struct script_token *token)
{
	for (;;) {
		char *at;

		restore(reader);
		at = reader->next + strspn(reader->next, " \t\r");
		if (*at == '#')
			at = strchrnul(at, '\n');
		if (*at >= '0' && *at <= '9' && (at[1] == '<' || at[1] == '>'))
			at++;
		reader->next = at;
		if (!*at)
			return false;
		if (take(reader, "\\\n"))
			continue;
		if (*at == '<' || *at == '>' || (*at == '&' && at[1] == '>')) {
			if (read_redirection(reader, token))
				return true;
		} else if (strchr(DELIMITERS, *at)) {
			*token = (struct script_token){ SCRIPT_SEPARATOR, read_separator(reader),
							NULL };
			return true;
		} else {
			*token = (struct script_token){ SCRIPT_WORD, NULL, read_word(reader) };
			return true;
		}
	}
}
