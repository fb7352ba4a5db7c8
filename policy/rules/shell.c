// SPDX-License-Identifier: MIT
// Follows "Token Recognition" in POSIX's Shell Command Language. What only bash would expand is
// refused as well, since that is the shell most commands are written for.
#include "policy/rules/shell.h"

#include "common/array.h"
#include "common/text.h"
#include "policy/config/lines.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define MERGE "2>&1"
// Stands in a word's shape for a byte that was quoted.
#define QUOTED '"'

#define NO_MEMORY "there is not enough memory; try again"
#define NO_EXPANSION                                                                               \
	"variables and substitutions ($, `) are not expanded; write the value, or put the sign in 'single quotes'"
#define NO_PROGRAM "a command is missing; give a program and its arguments on each side of | or &&"

struct scanner {
	const char *at;
	bool is_rule;
	// The word in hand, and the same with every quoted byte masked.
	char bytes[SHELL_LONGEST + 1], shape[SHELL_LONGEST + 1];
	size_t length;
	bool has_quotes;
};

static size_t blank_length(const struct scanner *scanner)
{
	if (scanner->is_rule)
		return lines_space_length(scanner->at);
	return *scanner->at == ' ' || *scanner->at == '\t';
}

static bool skip(struct scanner *scanner, const char *text)
{
	if (!text_starts_with(scanner->at, text))
		return false;
	scanner->at += strlen(text);
	return true;
}

static void skip_blanks(struct scanner *scanner)
{
	while (blank_length(scanner) > 0 || skip(scanner, "\\\n"))
		scanner->at += blank_length(scanner);
}

static void skip_blank_lines(struct scanner *scanner)
{
	do
		skip_blanks(scanner);
	while (skip(scanner, "\n"));
}

static bool at_word_end(const struct scanner *scanner)
{
	return !*scanner->at || blank_length(scanner) > 0 || strchr("\n|&;<>()", *scanner->at);
}

static void take_bare(struct scanner *scanner)
{
	scanner->bytes[scanner->length] = scanner->shape[scanner->length] = *scanner->at++;
	scanner->length++;
}

static void take_quoted(struct scanner *scanner)
{
	take_bare(scanner);
	scanner->shape[scanner->length - 1] = QUOTED;
	scanner->has_quotes = true;
}

// A dollar sign is plain only where nothing follows it, as in grep "done$".
static bool at_expansion(const struct scanner *scanner, const char *plain_before)
{
	return *scanner->at == '`' ||
	       (*scanner->at == '$' && scanner->at[1] && !strchr(plain_before, scanner->at[1]));
}

static const char *take_quotation(struct scanner *scanner)
{
	char quote = *scanner->at++;

	scanner->has_quotes = true;
	while (*scanner->at != quote) {
		if (!*scanner->at)
			return "a quote is not closed; close it";
		if (quote == '"' && skip(scanner, "\\\n"))
			continue;
		if (quote == '"' && at_expansion(scanner, "\" \t"))
			return NO_EXPANSION;
		if (quote == '"' && *scanner->at == '\\' && scanner->at[1] &&
		    strchr("\"\\$`", scanner->at[1]))
			scanner->at++;
		take_quoted(scanner);
	}
	scanner->at++;
	return NULL;
}

static const char *take_piece(struct scanner *scanner)
{
	if (*scanner->at == '\'' || *scanner->at == '"')
		return take_quotation(scanner);
	if (at_expansion(scanner, " \t"))
		return NO_EXPANSION;
	if (*scanner->at == '\r')
		return "a carriage return would become part of a word; remove it";
	if (skip(scanner, "\\\n"))
		return NULL;
	if (!skip(scanner, "\\"))
		take_bare(scanner);
	else if (*scanner->at)
		take_quoted(scanner);
	else
		return "it ends in a backslash; remove that, or double it";
	return NULL;
}

// As in {a,b} and {1..9}, but not {} or HEAD@{1}.
static bool has_brace_list(const char *shape)
{
	const char *open = strchr(shape, '{'), *close = strrchr(shape, '}');
	size_t length = open && close > open ? (size_t)(close - open) : 0;

	return length > 0 && (memchr(open, ',', length) || memmem(open, length, "..", 2));
}

static bool is_assignment(const char *shape)
{
	const char *past_name = shape + strspn(shape, LETTERS DIGITS "_");

	return past_name > shape && (*past_name == '=' || text_starts_with(past_name, "+="));
}

// bash also expands the one in make PREFIX=~/opt.
static bool has_tilde(const char *shape)
{
	return *shape == '~' ||
	       (is_assignment(shape) && (strstr(shape, "=~") || strstr(shape, ":~")));
}

static const char *expansion_problem(const struct scanner *scanner)
{
	const char *shape = scanner->shape, *bracket = strchr(shape, '[');

	if (*shape == '#')
		return "a comment (#) is not sent; remove it, or quote the sign";
	if (has_tilde(shape))
		return "~ is not expanded; write the full path, or one from the folder that the command starts in";
	if (has_brace_list(shape))
		return "braces are not expanded; write each word out, or quote them";
	if (strpbrk(shape, scanner->is_rule ? "?" : "*?") || (bracket && strchr(bracket, ']')))
		return scanner->is_rule
			       ? "* is the only wildcard; put ? and [ in quotes to mean the signs"
			       : "wildcards (*, ?, [) are not expanded; name each file, or quote the sign";
	return NULL;
}

bool shell_is_reserved(const char *word)
{
	static const char *const reserved[] = { "!",      "[[", "{",    "}",     "case",
						"coproc", "do", "done", "elif",  "else",
						"esac",   "fi", "for",  "if",    "function",
						"select", "in", "then", "until", "while" };

	for (size_t i = 0; i < COUNT_OF(reserved); i++)
		if (strcmp(word, reserved[i]) == 0)
			return true;
	return false;
}

static const char *program_problem(const struct scanner *scanner)
{
	if (scanner->length == 0)
		return NO_PROGRAM;
	if (*scanner->bytes == '-')
		return "it starts with an option; start it with a program";
	if (is_assignment(scanner->shape))
		return "a variable cannot be set before a command; write env NAME=VALUE COMMAND";
	if (!scanner->has_quotes && shell_is_reserved(scanner->shape))
		return "loops, conditions and groups are not run; send plain commands, one by one";
	return NULL;
}

static const char *take_word(struct scanner *scanner, bool is_first)
{
	const char *problem = NULL;

	scanner->length = 0;
	scanner->has_quotes = false;
	while (!problem && !at_word_end(scanner))
		problem = take_piece(scanner);
	scanner->bytes[scanner->length] = scanner->shape[scanner->length] = '\0';
	if (!problem && is_first)
		problem = program_problem(scanner);
	return problem ? problem : expansion_problem(scanner);
}

static const char *operator_problem(const char *at)
{
	if (*at == ';' || *at == '\n')
		return "; and new lines start a second command; join the two with &&, or send them one by one";
	if (text_starts_with(at, "||"))
		return "|| is not supported; send the second command if the first fails";
	if (*at == '(' || *at == ')')
		return "subshells are not run; send plain commands, or quote the bracket";
	if (*at == '&' && at[1] != '>')
		return "a command cannot be left in the background (&); run it in front, or hand it to the host's job scheduler";
	return "no redirection but 2>&1 is allowed; redirect on this side, or copy the file with scp";
}

static const char *take_command(struct scanner *scanner, struct shell_command *command)
{
	for (;; skip_blanks(scanner)) {
		const char *problem;

		if (skip(scanner, MERGE)) {
			command->merges_errors = true;
			if (!at_word_end(scanner))
				return operator_problem(">");
		} else if (at_word_end(scanner)) {
			return NULL;
		} else if ((problem = take_word(scanner, command->words.count == 0))) {
			return problem;
		} else if (config_list_add(&command->words, scanner->bytes) < 0) {
			return NO_MEMORY;
		}
	}
}

static const char *take_operator(struct scanner *scanner, enum shell_operator *followed_by)
{
	const char *sign = scanner->at;

	if (skip(scanner, "&&"))
		*followed_by = OPERATOR_AND;
	else if (!text_starts_with(sign, "||") && skip(scanner, "|"))
		*followed_by = OPERATOR_PIPE;
	skip_blank_lines(scanner);
	return *followed_by == OPERATOR_NONE && *scanner->at ? operator_problem(sign) : NULL;
}

static const char *take_line(struct scanner *scanner, struct shell_line *line)
{
	struct shell_command *command;
	const char *problem;

	skip_blank_lines(scanner);
	do {
		command = ARRAY_PUSH(line->commands, line->count);
		problem = command ? take_command(scanner, command) : NO_MEMORY;
		if (!problem)
			problem = take_operator(scanner, &command->followed_by);
		if (!problem && command->words.count == 0)
			problem = NO_PROGRAM;
	} while (!problem && command->followed_by != OPERATOR_NONE);
	return problem;
}

const char *shell_split(const char *text, struct shell_line *line)
{
	struct scanner scanner = { .at = text };

	*line = (struct shell_line){ 0 };
	if (strlen(text) > SHELL_LONGEST)
		return "it is longer than 16 KiB; pass data on standard input, or in a file";
	return take_line(&scanner, line);
}

static const char *add_pattern(const struct scanner *scanner, struct config_command *rule)
{
	char buffer[2 * SHELL_LONGEST + 1];
	struct text pattern = TEXT_OVER(buffer);
	const char *shape = scanner->shape, *pasted = lines_pasted_complaint(shape, strlen(shape));

	if (rule->takes_more)
		return "... stands only at the end; use * for one word";
	// Editors for prose turn three dots into one sign.
	rule->takes_more = strcmp(shape, "...") == 0 || strcmp(shape, "\u2026") == 0;
	if (rule->takes_more)
		return NULL;
	if ((text_ends_with(shape, "...") && !text_ends_with(shape, "/...")) ||
	    strstr(shape, "\u2026"))
		return "... is a word of its own; put a space before it, or quote it";
	// Taken literally, these would leave a denial that never matches.
	if (rule->words.count == 0 && strchr(shape, ','))
		return "this looks like several programs; give one a line";
	if (pasted)
		return pasted;
	for (size_t i = 0; i < scanner->length; i++) {
		if (shape[i] != '*' && strchr("*?[\\", scanner->bytes[i]))
			text_add_char(&pattern, '\\');
		text_add_char(&pattern, scanner->bytes[i]);
	}
	return config_list_add(&rule->words, buffer) < 0 ? NO_MEMORY : NULL;
}

const char *shell_split_rule(const char *text, struct config_command *rule)
{
	struct scanner scanner = { .at = text, .is_rule = true };

	if (strlen(text) > SHELL_LONGEST)
		return "too long; end it with ...";
	for (skip_blanks(&scanner); *scanner.at; skip_blanks(&scanner)) {
		const char *problem =
			at_word_end(&scanner)
				? "a rule is one command, with no |, && or redirection; give each command a line, or quote the sign"
				: take_word(&scanner, rule->words.count == 0);

		if (problem || (problem = add_pattern(&scanner, rule)))
			return problem;
	}
	return rule->words.count > 0 || rule->takes_more ? NULL : "name a program";
}

void shell_clear(struct shell_line *line)
{
	for (size_t i = 0; i < line->count; i++)
		config_list_clear(&line->commands[i].words);
	free(line->commands);
	*line = (struct shell_line){ 0 };
}
