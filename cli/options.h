// SPDX-License-Identifier: MIT
// The command line. One parser serves every command, and each says which options it takes.
#ifndef BELAY_OPTIONS_H
#define BELAY_OPTIONS_H

#include <stdbool.h>

enum option_id {
	OPTION_ALL,
	OPTION_APPLY,
	OPTION_CONFIG,
	OPTION_DIFF,
	OPTION_DRY_RUN,
	OPTION_FOLLOW,
	OPTION_FORCE,
	OPTION_FOR_RUN,
	OPTION_FROM,
	OPTION_HELP,
	OPTION_HOOK,
	OPTION_JSON,
	OPTION_KEEP_NEW,
	OPTION_LIMIT,
	OPTION_PIN,
	OPTION_PORT,
	OPTION_PRELOAD_ONLY,
	OPTION_REMOVE,
	OPTION_RUN,
	OPTION_SCAN,
	OPTION_SETTINGS,
	OPTION_SHELL,
	OPTION_SINCE,
	OPTION_STAT,
	OPTION_TO,
	OPTION_TURN,
	OPTION_VERSION,
	OPTION_YES,
	OPTION_COUNT,
};

#define TAKES(name) (1U << OPTION_##name)
#define TAKEN_BY_ALL (TAKES(CONFIG) | TAKES(HELP) | TAKES(VERSION))
// The first operand ends the options: the rest is a command of its own.
#define TAKES_COMMAND (1U << OPTION_COUNT)

struct options {
	const char *given[OPTION_COUNT]; // its value, "" for a switch, or NULL
	char **operands;                 // ends with NULL
	int operand_count;
	int literal_count; // how many of them, at the end, came after "--"
};

// argv[0] is the command's last word. On a mistake, says what it is and returns -1.
int options_parse(struct options *options, const char *command, unsigned takes, int argc,
		  char **argv);

// The option that "--NAME" or "--NAME=VALUE" spells in full, if it is taken; or -1.
int options_find(unsigned takes, const char *word);
// Without its dashes.
const char *options_name(enum option_id id);
bool options_has_value(enum option_id id);

#endif
