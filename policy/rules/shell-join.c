// SPDX-License-Identifier: MIT
#include "policy/rules/shell.h"

#include "common/macros.h"
#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

// A quote becomes four bytes, and so does a byte that cannot be shown.
#define MOST_GROWTH 4
// All that is added around one command's words.
#define MOST_GLUE 64

// What a script may start with. The first expands a pattern that is held in a variable, which runs
// no code, and only to compare: its matches never reach a command.
#define RECHECK "belay_recheck"
#define DEFINE_RECHECK                                                                             \
	RECHECK "() (LC_ALL=C; IFS=; judged=$2; set -- $1; IFS=:; [ \"$*\" = \"$judged\" ] || { "  \
		"echo 'belay: an earlier command changed what a wildcard matches, so the command " \
		"with the wildcard was not run; send that by itself' >&2; exit 255; }); "
#define DEFINE_SOURCE "source() { . \"$@\"; }; "
// A program cannot change its caller's environment, so these are what the tools' own set-up
// defines. A file that the line sources may replace them.
#define DEFINE_CONDA                                                                               \
	"conda() { belay_code=$(command \"${CONDA_EXE:-conda}\" shell.posix \"$@\") && eval \"$belay_code\"; }; "
#define DEFINE_MAMBA(name)                                                                         \
	name "() { belay_code=$(command \"${MAMBA_EXE:-" name                                      \
	     "}\" shell \"$@\" --shell posix) && eval \"$belay_code\"; }; "
#define DEFINE_ACTIVATORS DEFINE_CONDA DEFINE_MAMBA("mamba") DEFINE_MAMBA("micromamba")
#define NO_CDPATH "unset CDPATH; "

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

static bool is_among(const char *word, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(word, names[i]) == 0)
			return true;
	return false;
}

static bool is_activation(const struct config_list *words)
{
	static const char *const tools[] = { "conda", "mamba", "micromamba" }, *const verbs[] = {
		"activate", "deactivate"
	};

	return words->count > 1 && is_among(words->items[0], tools, COUNT_OF(tools)) &&
	       is_among(words->items[1], verbs, COUNT_OF(verbs));
}

// Beside the two built-in commands, these are shell functions.
static bool loads_environment(const struct config_list *words)
{
	static const char *const names[] = { ".",      "source", "deactivate", "ml",
					     "module", "nvm",    "workon" };

	return is_among(words->items[0], names, COUNT_OF(names)) || is_activation(words);
}

bool shell_loads_environment(const struct shell_line *line)
{
	for (size_t i = 0; i < line->count; i++)
		if (loads_environment(&line->commands[i].words))
			return true;
	return false;
}

// These act on the shell itself, or may exist as no program.
static bool is_built_in(const struct config_list *words)
{
	static const char *const names[] = { ":",     "cd",     "command", "eval",   "exec",
					     "exit",  "export", "hash",    "kill",   "set",
					     "times", "trap",   "type",    "ulimit", "umask",
					     "unset", "wait" };

	return is_among(words->items[0], names, COUNT_OF(names)) || loads_environment(words);
}

static void add_variables(struct text *text, const struct config_list *variables,
			  enum shell_form form)
{
	for (size_t i = 0; i < variables->count; i++) {
		const char *value = strchr(variables->items[i], '=') + 1;

		text_add_bytes(text, variables->items[i], (size_t)(value - variables->items[i]));
		add_word(text, value, form, false);
		text_add(text, " ");
	}
}

static void add_rechecks(struct text *text, const struct config_list *rechecks)
{
	for (size_t i = 0; i < rechecks->count; i += 2) {
		text_add(text, RECHECK " ");
		add_word(text, rechecks->items[i], SHELL_TO_SEND, false);
		text_add(text, " ");
		add_word(text, rechecks->items[i + 1], SHELL_TO_SEND, false);
		text_add(text, " && ");
	}
}

static void add_simple_command(struct text *text, const struct shell_command *command,
			       enum shell_form form, const char *prefix)
{
	add_variables(text, &command->variables, form);
	text_add(text, prefix);
	for (size_t i = 0; i < command->words.count; i++) {
		const char *word = command->words.items[i];

		text_add(text, i > 0 ? " " : "");
		if (i < command->patterns.count && *command->patterns.items[i])
			text_add_shown(text, word, strlen(word));
		else
			add_word(text, word, form, i == 0);
	}
	text_add(text, command->drops_input ? " </dev/null" : "");
	text_add(text, command->errors == ERRORS_MERGED ? " 2>&1" : "");
	text_add(text, command->drops_output ? " >/dev/null" : "");
	text_add(text, command->errors == ERRORS_DROPPED ? " 2>/dev/null" : "");
}

// With exec, a signal that kills the last program is reported as such, and the program is never
// the shell's own version of it: dash's echo would rewrite backslashes.
static void add_to_script(struct text *text, const struct shell_command *command)
{
	bool replaces_shell = !is_built_in(&command->words);
	bool needs_subshell = replaces_shell && command->followed_by != OPERATOR_NONE &&
			      command->followed_by != OPERATOR_PIPE;
	bool needs_group = command->rechecks.count > 0;

	text_add(text, needs_subshell ? "(" : "");
	text_add(text, needs_group ? "{ " : "");
	add_rechecks(text, &command->rechecks);
	add_simple_command(text, command, SHELL_TO_SEND, replaces_shell ? "exec " : "");
	text_add(text, needs_group ? "; }" : "");
	text_add(text, needs_subshell ? ")" : "");
}

static void add_prelude(struct text *text, const struct shell_command *commands, size_t count)
{
	bool rechecks = false, sources = false, activates = false, enters_root = false;

	for (size_t i = 0; i < count; i++) {
		rechecks |= commands[i].rechecks.count > 0;
		sources |= strcmp(commands[i].words.items[0], "source") == 0;
		activates |= is_activation(&commands[i].words);
		enters_root |= commands[i].enters_root;
	}
	text_add(text, rechecks ? DEFINE_RECHECK : "");
	text_add(text, sources ? DEFINE_SOURCE : "");
	text_add(text, activates ? DEFINE_ACTIVATORS : "");
	text_add(text, enters_root ? NO_CDPATH : "");
}

static size_t room_for(const struct config_list *words)
{
	size_t size = 0;

	for (size_t i = 0; i < words->count; i++)
		size += MOST_GROWTH * strlen(words->items[i]) + sizeof(RECHECK " '' && ");
	return size;
}

char *shell_join(const struct shell_command *commands, size_t count, enum shell_form form)
{
	static const char *const operators[] = {
		[OPERATOR_PIPE] = " | ",
		[OPERATOR_AND] = " && ",
		[OPERATOR_OR] = " || ",
		[OPERATOR_THEN] = "; ",
	};
	size_t size = sizeof(DEFINE_RECHECK DEFINE_SOURCE DEFINE_ACTIVATORS NO_CDPATH);
	struct text text;
	char *buffer;

	for (size_t i = 0; i < count; i++) {
		if (form == SHELL_TO_SEND && shell_has_patterns(&commands[i])) {
			errno = EINVAL;
			return NULL;
		}
		size += MOST_GLUE + room_for(&commands[i].variables) +
			room_for(&commands[i].words) + room_for(&commands[i].rechecks);
	}
	if (!(buffer = malloc(size)))
		return NULL;
	text = text_over(buffer, size);
	if (form == SHELL_TO_SEND)
		add_prelude(&text, commands, count);
	for (size_t i = 0; i < count; i++) {
		text_add(&text, i > 0 ? operators[commands[i - 1].followed_by] : "");
		if (form == SHELL_TO_SEND)
			add_to_script(&text, &commands[i]);
		else
			add_simple_command(&text, &commands[i], form, "");
	}
	return buffer;
}
