// SPDX-License-Identifier: MIT
#include "shims/cmd/cmd.h"

#include "autoconfig.h"
#include "common/shown.h"
#include "common/text.h"
#include "shims/place.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_USAGE 2

static bool failed;

// Reads what follows "/a": ":r-h", "r-h" or nothing. Returns its end, or NULL.
static const char *read_attributes(const char *next, struct cmd_switches *switches)
{
	static const char letters[] = CMD_ATTRIBUTES;

	switches->by_attribute = true;
	for (next += *next == ':'; *next && *next != '/'; next++) {
		unsigned *set = *next == '-' ? &switches->without : &switches->with;
		const char *letter;

		next += *next == '-';
		letter = *next ? strchr(letters, tolower((unsigned char)*next)) : NULL;
		if (!letter)
			return NULL;
		*set |= 1U << (letter - letters);
	}
	return next;
}

bool cmd_read_switches(const char *word, const char *letters, struct cmd_switches *switches)
{
	struct cmd_switches read = *switches;

	do {
		int letter = *word == '/' ? tolower((unsigned char)word[1]) : '\0';

		if (!letter || !strchr(letters, letter))
			return false;
		read.ask_each |= letter == 'p';
		read.force |= letter == 'f';
		read.descend |= letter == 's';
		read.quiet |= letter == 'q';
		read.help |= letter == '?';
		word = letter == 'a' ? read_attributes(word + 2, &read) : word + 2;
		if (!word)
			return false;
	} while (*word);
	*switches = read;
	return true;
}

// "/x", "/s/x" and "/a:x" are slips, unless there is such a path.
static bool is_unknown_switch(const char *word)
{
	const char *next = word;

	while (next[0] == '/' && isalpha((unsigned char)next[1]))
		next += 2;
	return next > word && (*next == '\0' || *next == ':') && !place_exists(word);
}

static int usage_error(const char *problem, const char *word)
{
	const char *program = program_invocation_short_name;

	fprintf(stderr, "%s: %s%s; see \"%s '/?'\"\n", program, problem, shown(word), program);
	return EXIT_USAGE;
}

static void remove_operand(const struct cmd_command *command, const char *word,
			   const struct cmd_switches *switches)
{
	struct cmd_operand operand;
	const char *problem = cmd_operand_read(&operand, word);

	if (problem)
		cmd_fail((struct cmd_path){ word, "", "" }, problem);
	else
		command->remove(&operand, switches);
}

// cmd.exe has no such options, so a file of that name comes first.
static bool is_option(const char *word, const char *option)
{
	return strcmp(word, option) == 0 && !place_exists(word);
}

int cmd_run(const struct cmd_command *command, char *argv[])
{
	struct cmd_switches switches = { 0 }, ignored = { 0 };
	bool has_operand = false, version = false;

	for (char **word = argv + 1; *word; word++) {
		if (cmd_read_switches(*word, command->switches, &switches))
			continue;
		if (is_unknown_switch(*word))
			return usage_error("invalid switch ", *word);
		switches.help |= is_option(*word, "--help");
		version |= is_option(*word, "--version");
		has_operand = true;
	}
	if (switches.help || version) {
		if (switches.help)
			fputs(command->help, stdout);
		else
			printf("%s (belay) %s\n", program_invocation_short_name, PACKAGE_VERSION);
		return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	if (!has_operand)
		return usage_error("no name given", "");
	for (char **word = argv + 1; *word; word++) {
		if (!cmd_read_switches(*word, command->switches, &ignored))
			remove_operand(command, *word, &switches);
	}
	if (fflush(stdout) != 0 || ferror(stdout)) {
		fprintf(stderr, "%s: cannot write to standard output\n",
			program_invocation_short_name);
		failed = true;
	}
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const char *cmd_shown(struct cmd_path path)
{
	const char *below = path.below + (*path.below == '/');
	const char *after_top = *path.top && !text_ends_with(path.top, "/") ? "/" : "";
	const char *result;
	char *joined;

	if (asprintf(&joined, "%s%s%s%s%s", path.top, *below || *path.name ? after_top : "", below,
		     *below && *path.name ? "/" : "", path.name) < 0)
		return shown(path.name);
	result = shown(joined);
	free(joined);
	return result;
}

void cmd_fail(struct cmd_path path, const char *cause)
{
	fflush(stdout);
	fprintf(stderr, "%s: cannot remove '%s': %s\n", program_invocation_short_name,
		cmd_shown(path), cause);
	failed = true;
}

// The first letter of the next line, or EOF. Reads no further: the rest may be a script's own.
static int read_answer(void)
{
	int first = '\0';
	unsigned char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1) {
		if (byte == '\n')
			return first;
		if (!first && !isspace(byte))
			first = tolower(byte);
	}
	return first ? first : EOF;
}

bool cmd_ask(struct cmd_path path, const char *question)
{
	static bool input_ended;

	while (!input_ended) {
		int answer;

		printf("%s, %s (Y/N)? ", cmd_shown(path), question);
		fflush(stdout);
		answer = read_answer();
		if (answer == EOF || !isatty(STDIN_FILENO))
			putchar('\n');
		if (answer == 'y' || answer == 'n')
			return answer == 'y';
		input_ended = answer == EOF;
		if (input_ended)
			cmd_fail(path, "no answer came; use /q, without /p, not to be asked");
	}
	return false;
}
