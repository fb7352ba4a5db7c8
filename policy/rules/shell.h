// SPDX-License-Identifier: MIT
// The little of the shell's language that may be sent to a host: words and their quotes, "|", "&&"
// and "2>&1". Whatever a shell would expand or act on besides is refused, never passed on as text.
#ifndef BELAY_RULES_SHELL_H
#define BELAY_RULES_SHELL_H

#include "policy/config/config.h"

#define SHELL_LONGEST 16384

enum shell_operator {
	OPERATOR_NONE, // the last command
	OPERATOR_PIPE,
	OPERATOR_AND,
};

struct shell_command {
	struct config_list words; // at least one
	bool merges_errors;       // 2>&1
	enum shell_operator followed_by;
};

struct shell_line {
	struct shell_command *commands;
	size_t count;
};

// Both return NULL, or why the text is refused and what to do instead. Clear the result either way.
const char *shell_split(const char *text, struct shell_line *line);
// Reads the words of a rule, which are patterns for fnmatch with a bare "*" as the only wildcard.
const char *shell_split_rule(const char *text, struct config_command *rule);
void shell_clear(struct shell_line *line);
// Whether it is "if", "while" or another word that starts no command unless it is quoted.
bool shell_is_reserved(const char *word);

enum shell_form {
	SHELL_TO_SEND, // a script for sh, with every word in quotes
	SHELL_TO_SHOW, // quotes only where needed; safe for a terminal, and nothing left out
};

// To be freed.
char *shell_join(const struct shell_command *commands, size_t count, enum shell_form form);

#endif
