// SPDX-License-Identifier: MIT
// wordexp would expand variables, tildes and wildcards.
#include "policy/config/value.h"

#include "common/text.h"

#include <string.h>

#define LONGEST_COMMAND 4096

// Moves *rest past one word. Returns a complaint, or NULL.
static const char *take_word(const char **rest, struct text *word)
{
	const char *at = *rest;
	char quote = '\0';

	for (; *at && (quote || !lines_space_length(at)); at++) {
		if (*at == quote)
			quote = '\0';
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
		else if (!quote && strchr("|&;<>()`", *at))
			return "no shell runs this; quote the sign, or write sh -c '...' sh";
		else if (*at == '\\' && at[1] &&
			 (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
			text_add_char(word, *++at);
		else
			text_add_char(word, *at);
	}
	while (lines_space_length(at))
		at += lines_space_length(at);
	*rest = at;
	return quote ? "a quote is not closed; close it" : NULL;
}

// A relative path would start in the agent's own project.
static bool is_program(const char *word)
{
	return *word == '/' || (*word && !strpbrk(word, "/ =$"));
}

int value_command(const struct line *line, struct config_list *words, struct problem *problem)
{
	const char *rest = line->value;

	if (strlen(rest) >= LONGEST_COMMAND)
		return value_refuse(line, "too long; put the command in a script", problem);
	while (*rest) {
		char buffer[LONGEST_COMMAND];
		struct text word = TEXT_OVER(buffer);
		const char *complaint = NULL;

		// Quotes around the whole have been taken off, and made it one word.
		if (line->quoting == QUOTED_NOT) {
			complaint = take_word(&rest, &word);
		} else {
			text_add(&word, rest);
			rest = "";
		}
		if (!complaint && words->count == 0 && !is_program(buffer))
			complaint =
				"the first word is no program; write a name on PATH or a full path "
				"from /, and quote word by word";
		if (complaint)
			return value_refuse(line, complaint, problem);
		if (config_list_add(words, buffer) < 0)
			return -1;
	}
	return 0;
}
