// SPDX-License-Identifier: MIT
// The subset of the shell's language that may be sent to a host: words and their quotes,
// NAME=value, the operators | && || ; and redirections to /dev/null. Wildcards and "~" are noted,
// for the gate to expand. All other syntax is refused, never passed on as text.
#ifndef BELAY_RULES_SHELL_H
#define BELAY_RULES_SHELL_H

#include "common/text.h"
#include "policy/config/config.h"

#define SHELL_LONGEST 16384

enum shell_operator {
	OPERATOR_NONE, // the last command
	OPERATOR_PIPE,
	OPERATOR_AND,
	OPERATOR_OR,
	OPERATOR_THEN, // ";" or a newline
};

enum shell_errors {
	ERRORS_APART,
	ERRORS_MERGED, // into the output as it was before any redirection
	ERRORS_DROPPED,
};

struct shell_command {
	struct config_list variables; // NAME=value
	struct config_list words;     // at least one
	// Until the line is expanded, one for each word: "" if the word is plain, else a pattern
	// for fnmatch, in which a leading "~" is the account's home.
	struct config_list patterns;
	bool drops_input, drops_output;
	enum shell_errors errors;
	enum shell_operator followed_by;

	// Results of expansion.
	bool enters_root;       // it is a cd to a directory inside a root
	bool follows_unsure_cd; // it would be, if an earlier cd were sure to have been made
	// Pairs of a pattern and its matches, joined by ":". The command runs only if the server
	// still finds those, since an earlier command of the line may have changed them.
	struct config_list rechecks;
};

struct shell_line {
	struct shell_command *commands;
	size_t count;
	bool expanded;
};

// Both return NULL, or why the text is refused and what to do instead. Clear the result either way.
const char *shell_split(const char *text, struct shell_line *line);
// Reads the words of a rule, which are patterns for fnmatch with a bare "*" as the only wildcard.
const char *shell_split_rule(const char *text, struct config_command *rule);
void shell_clear(struct shell_line *line);
bool shell_has_patterns(const struct shell_command *command);
// Whether it is "cd DIRECTORY".
bool shell_is_cd(const struct shell_command *command);
// Whether it sources a file or activates an environment. Such files are mostly written for bash.
bool shell_loads_environment(const struct shell_line *line);
// Adds the first `length` bytes to a pattern, so that they match only themselves.
void shell_escape(struct text *pattern, const char *bytes, size_t length);
// Whether it is "if", "while" or another word that starts no command unless it is quoted.
bool shell_is_reserved(const char *word);

enum shell_form {
	SHELL_TO_SEND, // a script for sh, with every word in quotes
	SHELL_TO_SHOW, // quotes only where needed; safe for a terminal, and nothing left out
};

// To be freed. Commands that still have patterns cannot be sent.
char *shell_join(const struct shell_command *commands, size_t count, enum shell_form form);

#endif
