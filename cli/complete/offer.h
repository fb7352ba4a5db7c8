// SPDX-License-Identifier: MIT
// The word being completed, and the way to offer an ending for it. complete.h has the format.
#ifndef BELAY_COMPLETE_OFFER_H
#define BELAY_COMPLETE_OFFER_H

#include "cli/context.h"
#include "common/map.h"

struct offer {
	const struct context *context; // NULL if belay.ini is broken
	const char *word;
	const char *typed; // the part of it to complete: all, or what follows "--option="
	int first_operand; // its number on the line, from 1
	char **operands;   // those before the word
	int operand_count;
	struct map made;
	size_t count; // of the offers made
};

typedef void offer_maker(struct offer *offer);

bool offer_fits(const struct offer *offer, const char *value);
// Passes over a value that does not fit, is on the line or on offer already, or could not be shown
// as it is. `about` may be any text.
void offer_word(struct offer *offer, const char *value, const char *about);
// Each word of a list with spaces between.
void offer_each(struct offer *offer, const char *list);

offer_maker offer_files, offer_shell_command;

#endif
