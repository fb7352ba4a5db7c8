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
#define NULL_DEVICE "/dev/null"
// Stands in a word's shape for a byte that was quoted.
#define QUOTED '"'

#define NO_MEMORY "there is not enough memory; try again"
#define NO_EXPANSION                                                                               \
	"variables and substitutions ($, `) are not expanded; write the value (~ for $HOME), or put the sign in 'single quotes'"
#define NO_PROGRAM                                                                                 \
	"a command is missing; give a program and its arguments on each side of an operator"
#define NO_REDIRECTION                                                                             \
	"the only redirections are 2>&1 and those to and from /dev/null; redirect on this side, as in `ssh HOST COMMAND >FILE`, or run it with --background, which keeps a log"

struct scanner {
	const char *at;
	bool is_rule;
	// The word in hand, and the same with every quoted byte masked.
	char bytes[SHELL_LONGEST + 1], shape[SHELL_LONGEST + 1];
	size_t length;
	bool has_quotes;
	bool is_in_home; // it is "~", or starts with "~/"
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

	if (*past_name == '[' && (strstr(past_name, "]=") || strstr(past_name, "]+=")))
		return past_name > shape;
	return past_name > shape && (*past_name == '=' || text_starts_with(past_name, "+="));
}

// bash also expands the one in make PREFIX=~/opt.
static bool has_other_tilde(const struct scanner *scanner)
{
	const char *shape = scanner->shape;

	if (*shape == '~')
		return scanner->is_rule || !scanner->is_in_home;
	return is_assignment(shape) && (strstr(shape, "=~") || strstr(shape, ":~"));
}

// The "[" that opens the first bracket expression, or NULL.
static const char *find_bracket(const char *shape)
{
	const char *bracket = strchr(shape, '[');

	return bracket && strchr(bracket, ']') ? bracket : NULL;
}

static bool has_wildcard(const char *shape)
{
	return strpbrk(shape, "*?") || find_bracket(shape);
}

// Shells disagree on all but the simplest.
static bool has_odd_bracket(const char *shape)
{
	while ((shape = find_bracket(shape))) {
		const char *set = shape + 1 + (shape[1] == '!');

		shape = set + strspn(set, LETTERS DIGITS "_.-");
		if (shape == set || *shape != ']')
			return true;
	}
	return false;
}

static const char *expansion_problem(const struct scanner *scanner)
{
	const char *shape = scanner->shape;

	if (*shape == '#')
		return "a comment (#) is not sent; remove it, or quote the sign";
	if (has_other_tilde(scanner))
		return "~ is not expanded here; write the full path";
	if (has_brace_list(shape))
		return "braces are not expanded; write each word out, or quote them";
	if (scanner->is_rule && (strchr(shape, '?') || find_bracket(shape)))
		return "* is the only wildcard; put ? and [ in quotes to mean the signs";
	if (has_odd_bracket(shape))
		return "a wildcard in brackets holds only letters, digits and ranges; quote the word to mean the signs";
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
		return "this is no NAME=value before a command; write it so";
	if (!scanner->is_rule && has_wildcard(scanner->shape))
		return "a program's name takes no wildcard; write it out";
	if (!scanner->has_quotes && shell_is_reserved(scanner->shape))
		return "loops, conditions and groups are not run; send plain commands, one by one";
	return NULL;
}

static const char *take_word(struct scanner *scanner)
{
	const char *start = scanner->at, *problem = NULL;

	scanner->length = 0;
	scanner->has_quotes = false;
	while (!problem && !at_word_end(scanner))
		problem = take_piece(scanner);
	scanner->bytes[scanner->length] = scanner->shape[scanner->length] = '\0';
	scanner->is_in_home = *start == '~' && (start[1] == '/' || scanner->at == start + 1);
	return problem ? problem : expansion_problem(scanner);
}

void shell_escape(struct text *pattern, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr("*?[\\", bytes[i]) || (bytes[i] == '~' && pattern->length == 0))
			text_add_char(pattern, '\\');
		text_add_char(pattern, bytes[i]);
	}
}

// Adds the word in hand as a pattern, in which only the unquoted `signs` are special.
static int add_pattern(const struct scanner *scanner, const char *signs, struct config_list *list)
{
	char buffer[2 * SHELL_LONGEST + 1];
	struct text pattern = TEXT_OVER(buffer);

	for (size_t i = 0; i < scanner->length; i++) {
		if (strchr(signs, scanner->shape[i]) &&
		    (scanner->shape[i] != '[' || find_bracket(scanner->shape + i)))
			text_add_char(&pattern, scanner->bytes[i]);
		else
			shell_escape(&pattern, scanner->bytes + i, 1);
	}
	return config_list_add(list, buffer);
}

static bool is_variable(const char *shape)
{
	return strspn(shape, LETTERS "_") > 0 && shape[strspn(shape, LETTERS DIGITS "_")] == '=';
}

static const char *add_word(const struct scanner *scanner, struct shell_command *command)
{
	const char *shape = scanner->shape, *problem;
	int result;

	// As in 3>x and bash's {name}>x, the word would name a descriptor.
	if ((*scanner->at == '<' || *scanner->at == '>') &&
	    (!shape[strspn(shape, DIGITS)] || text_ends_with(shape, "}")))
		return NO_REDIRECTION;
	if (command->words.count == 0 && is_variable(shape))
		return config_list_add(&command->variables, scanner->bytes) < 0 ? NO_MEMORY : NULL;
	if (command->words.count == 0 && (problem = program_problem(scanner)))
		return problem;
	if (scanner->is_in_home || has_wildcard(shape))
		result = add_pattern(scanner, "*?[~", &command->patterns);
	else
		result = config_list_add(&command->patterns, "");
	return result < 0 || config_list_add(&command->words, scanner->bytes) < 0 ? NO_MEMORY
										  : NULL;
}

static bool skip_null_device(struct scanner *scanner, const char *sign)
{
	const char *start = scanner->at;

	if (skip(scanner, sign)) {
		skip_blanks(scanner);
		if (skip(scanner, NULL_DEVICE))
			return true;
	}
	scanner->at = start;
	return false;
}

static bool take_redirection(struct scanner *scanner, struct shell_command *command)
{
	if (skip(scanner, "2>&1")) {
		command->errors = command->drops_output ? ERRORS_DROPPED : ERRORS_MERGED;
	} else if (skip_null_device(scanner, "2>")) {
		command->errors = ERRORS_DROPPED;
	} else if (skip_null_device(scanner, ">") || skip_null_device(scanner, "1>")) {
		command->drops_output = true;
	} else if (skip_null_device(scanner, "&>")) {
		command->drops_output = true;
		command->errors = ERRORS_DROPPED;
	} else if (skip_null_device(scanner, "<")) {
		command->drops_input = true;
	} else {
		return false;
	}
	return true;
}

static const char *take_command(struct scanner *scanner, struct shell_command *command)
{
	for (;; skip_blanks(scanner)) {
		const char *problem;

		if (take_redirection(scanner, command)) {
			if (!at_word_end(scanner) || *scanner->at == '<' || *scanner->at == '>')
				return NO_REDIRECTION;
		} else if (at_word_end(scanner)) {
			return NULL;
		} else if ((problem = take_word(scanner)) ||
			   (problem = add_word(scanner, command))) {
			return problem;
		}
	}
}

// As in "COMMAND >log 2>&1 &", where the redirection is the lesser problem.
static bool has_lone_ampersand(const char *at)
{
	for (; (at = strchr(at, '&')); at += strspn(at, "&"))
		if (!at[1] || strchr(" \t\n", at[1]))
			return true;
	return false;
}

static const char *operator_problem(const char *at)
{
	if (*at == '(' || *at == ')')
		return "subshells are not run; send plain commands, or quote the bracket";
	if ((*at == '&' && at[1] != '>') || has_lone_ampersand(at))
		return "a command cannot be left on the host with &; remove that, any nohup and any >FILE, and use `ssh --background` (for ssh_exec, background: true), which keeps a log";
	return NO_REDIRECTION;
}

static const char *take_operator(struct scanner *scanner, enum shell_operator *found)
{
	if (skip(scanner, "&&"))
		*found = OPERATOR_AND;
	else if (skip(scanner, "||"))
		*found = OPERATOR_OR;
	else if (text_starts_with(scanner->at, "|&"))
		return "|& is not supported; write 2>&1 |";
	else if (skip(scanner, "|"))
		*found = OPERATOR_PIPE;
	else if (skip(scanner, ";") || skip(scanner, "\n"))
		*found = OPERATOR_THEN;
	else if (*scanner->at)
		return operator_problem(scanner->at);
	skip_blank_lines(scanner);
	if (*found == OPERATOR_THEN && !*scanner->at)
		*found = OPERATOR_NONE;
	return NULL;
}

static const char *take_line(struct scanner *scanner, struct shell_line *line)
{
	struct shell_command *command;
	const char *problem;

	skip_blank_lines(scanner);
	do {
		if (!(command = ARRAY_PUSH(line->commands, line->count)))
			return NO_MEMORY;
		if ((problem = take_command(scanner, command)) ||
		    (problem = take_operator(scanner, &command->followed_by)))
			return problem;
		if (command->words.count == 0)
			return command->variables.count > 0
				       ? "a variable needs a command after it; write NAME=value COMMAND"
				       : NO_PROGRAM;
	} while (command->followed_by != OPERATOR_NONE);
	return NULL;
}

const char *shell_split(const char *text, struct shell_line *line)
{
	struct scanner scanner = { .at = text };

	*line = (struct shell_line){ 0 };
	if (strlen(text) > SHELL_LONGEST)
		return "it is longer than 16 KiB; pass data on standard input, or in a file";
	return take_line(&scanner, line);
}

static const char *add_rule_word(const struct scanner *scanner, struct config_command *rule)
{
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
	return add_pattern(scanner, "*", &rule->words) < 0 ? NO_MEMORY : NULL;
}

static const char *take_rule(struct scanner *scanner, struct config_command *rule)
{
	for (skip_blanks(scanner); *scanner->at; skip_blanks(scanner)) {
		const char *problem;

		if (at_word_end(scanner))
			return "a rule is one command, with no |, && or redirection; give each command a line, or quote the sign";
		if ((problem = take_word(scanner)))
			return problem;
		if (rule->words.count == 0 && is_variable(scanner->shape))
			return "a rule starts with a program; allow the variable with env = NAME";
		if (rule->words.count == 0 && (problem = program_problem(scanner)))
			return problem;
		if ((problem = add_rule_word(scanner, rule)))
			return problem;
	}
	return rule->words.count > 0 || rule->takes_more ? NULL : "name a program";
}

// The scanner is on the heap, since each of the gate's hundreds of threads reads the rules.
const char *shell_split_rule(const char *text, struct config_command *rule)
{
	struct scanner *scanner;
	const char *problem;

	if (strlen(text) > SHELL_LONGEST)
		return "too long; end it with ...";
	scanner = calloc(1, sizeof(*scanner));
	if (!scanner)
		return NO_MEMORY;
	scanner->at = text;
	scanner->is_rule = true;
	problem = take_rule(scanner, rule);
	free(scanner);
	return problem;
}

void shell_clear(struct shell_line *line)
{
	for (size_t i = 0; i < line->count; i++) {
		config_list_clear(&line->commands[i].variables);
		config_list_clear(&line->commands[i].words);
		config_list_clear(&line->commands[i].patterns);
		config_list_clear(&line->commands[i].rechecks);
	}
	free(line->commands);
	*line = (struct shell_line){ 0 };
}

bool shell_has_patterns(const struct shell_command *command)
{
	for (size_t i = 0; i < command->patterns.count; i++)
		if (*command->patterns.items[i])
			return true;
	return false;
}

bool shell_is_cd(const struct shell_command *command)
{
	return command->words.count == 2 && strcmp(command->words.items[0], "cd") == 0 &&
	       *command->words.items[1] && *command->words.items[1] != '-';
}
