// SPDX-License-Identifier: MIT
// Every command that a user can type. Dispatch, help and completion are all drawn from it.
#ifndef BELAY_COMMAND_TABLE_H
#define BELAY_COMMAND_TABLE_H

#include "cli/commands/command.h"
#include "cli/complete/offer.h"

struct command_row {
	const struct command *command;
	offer_maker *operands; // NULL if it takes none
	bool remote;           // of no use in a build without the remote half
};

// In the order of the help. Ends at a NULL command.
extern const struct command_row command_table[];

// The command that the first one or two words name, or NULL. `words` ends with NULL.
const struct command_row *command_find(char *const words[]);
// 1 or 2.
int command_word_count(const struct command *command);

#endif
