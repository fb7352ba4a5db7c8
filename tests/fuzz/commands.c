// SPDX-License-Identifier: MIT
// Input: a rule of an [ssh] section on the first line, and then a command. Nothing is run.
#include "tests/fuzz/fuzz.h"

#include "common/text.h"
#include "policy/rules/commands.h"

#include <stdlib.h>

static bool same_words(const struct config_list *a, const struct config_list *b)
{
	bool same = a->count == b->count;

	for (size_t i = 0; same && i < a->count; i++)
		same = strcmp(a->items[i], b->items[i]) == 0;
	return same;
}

static bool same_command(const struct shell_command *a, const struct shell_command *b)
{
	return same_words(&a->words, &b->words) && same_words(&a->variables, &b->variables) &&
	       a->errors == b->errors && a->drops_input == b->drops_input &&
	       a->drops_output == b->drops_output && a->followed_by == b->followed_by;
}

// Whether the only backslashes are those of '\'', so that no byte is shown as an escape.
static bool is_shown_as_is(const char *shown)
{
	for (const char *at = shown; (at = strchr(at, '\\')); at++)
		if (at[1] != '\'' || at[-1] != '\'')
			return false;
	return true;
}

// What the user approves reads as the same command.
static void check_shown(const struct shell_line *line)
{
	char *shown = shell_join(line->commands, line->count, SHELL_TO_SHOW);
	struct shell_line again = { 0 };

	REQUIRE(is_fit_message(shown));
	if (is_shown_as_is(shown) && strlen(shown) <= SHELL_LONGEST) {
		REQUIRE(!shell_split(shown, &again) && again.count == line->count);
		for (size_t i = 0; i < line->count; i++)
			REQUIRE(same_command(&line->commands[i], &again.commands[i]));
	}
	shell_clear(&again);
	free(shown);
}

static bool skip(const char **at, const char *text)
{
	bool found = strncmp(*at, text, strlen(text)) == 0;

	*at += found ? strlen(text) : 0;
	return found;
}

// Reads as any sh does: nothing but a quote is special between single quotes.
static void check_sent_word(const char **at, const char *word)
{
	REQUIRE(skip(at, "'"));
	for (; *word; word++)
		REQUIRE(*word == '\'' ? skip(at, "'\\''") : *(*at)++ == *word);
	REQUIRE(skip(at, "'"));
}

// The host gets every word whole and in quotes, and nothing else but belay's own glue.
static void check_sent(const struct shell_line *line)
{
	static const char *const operators[] = { [OPERATOR_NONE] = "",
						 [OPERATOR_PIPE] = " | ",
						 [OPERATOR_AND] = " && ",
						 [OPERATOR_OR] = " || ",
						 [OPERATOR_THEN] = "; " };
	char *sent = shell_join(line->commands, line->count, SHELL_TO_SEND);
	const char *at = sent;

	skip(&at, "source() { . \"$@\"; }; ");
	for (size_t i = 0; i < line->count; i++) {
		const struct shell_command *command = &line->commands[i];
		bool subshell = skip(&at, "(");

		for (size_t j = 0; j < command->variables.count; j++) {
			const char *variable = command->variables.items[j];
			size_t length =
				strspn(variable,
				       "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") +
				1;

			REQUIRE(variable[length - 1] == '=' && strncmp(at, variable, length) == 0);
			at += length;
			check_sent_word(&at, variable + length);
			REQUIRE(skip(&at, " "));
		}
		skip(&at, "exec ");
		REQUIRE(command->words.count > 0);
		for (size_t j = 0; j < command->words.count; j++) {
			REQUIRE(j == 0 || skip(&at, " "));
			check_sent_word(&at, command->words.items[j]);
		}
		REQUIRE(skip(&at, " </dev/null") == command->drops_input);
		REQUIRE(skip(&at, " 2>&1") == (command->errors == ERRORS_MERGED));
		REQUIRE(skip(&at, " >/dev/null") == command->drops_output);
		REQUIRE(skip(&at, " 2>/dev/null") == (command->errors == ERRORS_DROPPED));
		REQUIRE(skip(&at, ")") == subshell);
		REQUIRE(skip(&at, operators[command->followed_by]));
	}
	REQUIRE(!*at);
	free(sent);
}

static bool is_permitted(const struct config_host *host, const char *text)
{
	struct config config = { .path = (char *)"belay.ini" };
	struct shell_line line;
	struct ruling ruling;
	struct fault fault;
	bool permitted = commands_decide(&config, host, text, &line, &ruling, &fault) == 0;
	// A verdict that waits for expansion, or that no rule has given, says nothing of the rule.
	bool by_rule = permitted && ruling.line != host->line &&
		       !commands_need_expansion(&config, host, &line);

	REQUIRE(permitted || (fault.code == FAULT_DENIED && is_fit_message(fault.message)));
	REQUIRE(!by_rule || !ruling.automatic || host->automatic.count > 0);
	// However long it is, it ends with the next step.
	REQUIRE(permitted || text_starts_with(fault.message, "the command is refused") ||
		text_ends_with(fault.message, "add a rule") ||
		text_ends_with(fault.message, "change that") ||
		text_ends_with(fault.message, "leave it out") ||
		text_ends_with(fault.message, "`scp -r`"));
	shell_clear(&line);
	return host->deny.count > 0 ? permitted : by_rule;
}

// Whatever a rule would permit, it would also deny.
static void check_rule(struct config_command *rule, const char *text)
{
	struct config_command anything = { .takes_more = true, .text = (char *)"..." };
	struct config_host allows = { .name = (char *)"lab", .line = 1, .allow = { rule, 1 } };
	struct config_host denies = {
		.name = (char *)"lab", .line = 1, .automatic = { &anything, 1 }, .deny = { rule, 1 }
	};
	bool allowed = is_permitted(&allows, text), denied = !is_permitted(&denies, text);

	REQUIRE(denied || !allowed);
}

static bool has_patterns(const struct shell_line *line)
{
	for (size_t i = 0; i < line->count; i++)
		if (shell_has_patterns(&line->commands[i]))
			return true;
	return false;
}

void fuzz_commands(const char *input, size_t size)
{
	const char *newline = strchr(input, '\n'), *text = newline ? newline + 1 : input;
	struct config_command rule = { .text = fuzz_copy(input, strcspn(input, "\n")) };
	struct shell_line line;

	(void)size;
	if (!shell_split(text, &line)) {
		if (has_patterns(&line)) {
			REQUIRE(!shell_join(line.commands, line.count, SHELL_TO_SEND));
		} else {
			check_shown(&line);
			check_sent(&line);
		}
	}
	shell_clear(&line);
	if (!shell_split_rule(rule.text, &rule))
		check_rule(&rule, text);
	config_list_clear(&rule.words);
	free(rule.text);
}
