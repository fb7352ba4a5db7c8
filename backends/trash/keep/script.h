// SPDX-License-Identifier: MIT
// Splits a shell script into tokens, in place and without the heap. It is exact enough to describe
// a script and never to mistake data for a command; it is no basis for deciding anything.
#ifndef BELAY_SCRIPT_H
#define BELAY_SCRIPT_H

#include <stdbool.h>

// Set `next` to the script, and zero the rest.
struct script_reader {
	char *next;
	char displaced;  // from *next, by the NUL that ends the last word
	char marker[32]; // of a here-document that begins on the next line
};

struct script_token {
	enum {
		SCRIPT_WORD,
		SCRIPT_SEPARATOR,
		SCRIPT_OUTPUT, // a redirection to the file `word`
	} kind;
	const char *symbol;
	char *word; // without its quotes; a command substitution is left as "$"
};

// Passes over comments, here-documents and redirections that write no file. False at the end, or
// at anything that it cannot follow.
bool script_read(struct script_reader *reader, struct script_token *token);

#endif
