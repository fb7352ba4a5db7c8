// SPDX-License-Identifier: MIT
#include "policy/rules/shell.h"

#include "common/macros.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// A quote becomes four bytes, and so does a byte that cannot be shown.
#define MOST_GROWTH 4

// Bare, 'A=b' ls would read as running ls, and not the program A=b.
static bool needs_quotes(const char *word, bool is_program)
{
	if (is_program && (strchr(word, '=') || shell_is_reserved(word)))
		return true;
	for (const char *at = word; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("_-+=.,/:@%", *at))
			return true;
	return !*word;
}

static void add_word(struct text *text, const char *word, enum shell_form form, bool is_program)
{
	const char *quote = form == SHELL_TO_SEND || needs_quotes(word, is_program) ? "'" : "";

	text_add(text, quote);
	while (*word) {
		size_t length = strcspn(word, "'");

		if (length == 0)
			text_add(text, "'\\''");
		else if (form == SHELL_TO_SEND)
			text_add_bytes(text, word, length);
		else
			text_add_shown(text, word, length);
		word += length > 0 ? length : 1;
	}
	text_add(text, quote);
}

// These act on the shell itself, or may exist as no program.
static bool is_built_in(const char *program)
{
	static const char *const names[] = { ".",     ":",     "cd",     "command", "eval",
					     "exec",  "exit",  "export", "hash",    "kill",
					     "set",   "times", "trap",   "type",    "ulimit",
					     "umask", "unset", "wait" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(program, names[i]) == 0)
			return true;
	return false;
}

// With exec, a signal that kills the last program is reported as such, and the program is never
// the shell's own version of it: dash's echo would rewrite backslashes.
static void add_command(struct text *text, const struct shell_command *command,
			enum shell_form form)
{
	bool replaces_shell = form == SHELL_TO_SEND && !is_built_in(command->words.items[0]);
	bool needs_subshell = replaces_shell && command->followed_by == OPERATOR_AND;

	text_add(text, needs_subshell ? "(exec " : replaces_shell ? "exec " : "");
	for (size_t i = 0; i < command->words.count; i++) {
		text_add(text, i > 0 ? " " : "");
		add_word(text, command->words.items[i], form, i == 0);
	}
	text_add(text, command->merges_errors ? " 2>&1" : "");
	text_add(text, needs_subshell ? ")" : "");
}

static size_t room_for(const struct shell_command *commands, size_t count)
{
	size_t size = 1;

	for (const struct shell_command *command = commands; command < commands + count;
	     command++) {
		size += strlen("(exec  2>&1) && ");
		for (size_t i = 0; i < command->words.count; i++)
			size += MOST_GROWTH * strlen(command->words.items[i]) + strlen(" ''");
	}
	return size;
}

char *shell_join(const struct shell_command *commands, size_t count, enum shell_form form)
{
	size_t size = room_for(commands, count);
	char *buffer = malloc(size);
	struct text text;

	if (!buffer)
		return NULL;
	text = text_over(buffer, size);
	for (const struct shell_command *command = commands; command < commands + count;
	     command++) {
		if (command > commands)
			text_add(&text, command[-1].followed_by == OPERATOR_PIPE ? " | " : " && ");
		add_command(&text, command, form);
	}
	return buffer;
}
