// SPDX-License-Identifier: MIT
// Talking with the person at the terminal.
#ifndef BELAY_OUTPUT_TERMINAL_H
#define BELAY_OUTPUT_TERMINAL_H

#include "cli/options.h"
#include "cli/output/report.h"

#include <stddef.h>
#include <stdio.h>

enum colour {
	COLOUR_NONE,
	COLOUR_RED,
	COLOUR_GREEN,
	COLOUR_YELLOW,
	COLOUR_CYAN,
};

// Writes the text, in colour only if `out` is a terminal that has any and NO_COLOR is not set.
void terminal_paint(FILE *out, enum colour colour, const char *text);

// As shown(), and on a terminal with "~" for the home directory.
const char *terminal_path(const char *path);

// The part of the path below the working directory, or all of it. Not made safe.
const char *terminal_relative(const char *path);
// Writes one word of a command that can be pasted into a shell.
void terminal_write_word(FILE *out, const char *word);

// Asks a yes-or-no question, unless --yes was given. Without a terminal there is no one to ask.
enum status terminal_confirm(const struct options *options, const char *command,
			     const char *question);

// Whether a person has answered yes to one.
bool terminal_has_confirmed(void);

// Shows how far long work has come. Work that is soon done shows nothing.
void terminal_progress(const char *doing, size_t done, size_t total);
// Clears that line, before anything else is printed.
void terminal_progress_end(void);

#endif
