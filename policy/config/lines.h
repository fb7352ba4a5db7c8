// SPDX-License-Identifier: MIT
// The lines of an INI file, of any length. It knows no section or key by name.
#ifndef BELAY_LINES_H
#define BELAY_LINES_H

#include "policy/config/problem.h"

#include <stdbool.h>
#include <stddef.h>

enum quoting {
	QUOTED_NOT, // or only in part: those quotes are still in the value
	QUOTED_DOUBLE,
	QUOTED_SINGLE,
};

// "[name value]" or "name = value", without white space or comment. The value may be "".
struct line {
	unsigned number;
	bool is_heading;
	const char *name;
	const char *value;
	enum quoting quoting;
	// Why it is neither, or NULL. Name and value are then its first word and the rest.
	const char *garbled;
};

// Returns 0, or -1 to stop.
typedef int lines_visit(const struct line *line, void *context);

// Calls visit for each line that is not blank or a comment. `text` has a NUL after its `size` bytes
// and is cut up in place. Stops at the first failure, with its line's number in the problem.
int lines_read(char *text, size_t size, lines_visit *visit, void *context, struct problem *problem);
// The length of the white space character that starts the text, or 0.
size_t lines_space_length(const char *text);
// The error message for a curly quote or a non-ASCII space that starts within the first `length`
// bytes of a string, or NULL if there is none.
const char *lines_pasted_complaint(const char *text, size_t length);
// Cuts off the first word in place, and returns what follows the white space after it.
char *lines_split(char *text);
// Reads what follows the "=" into the line's value and quoting, cutting it up in place.
void lines_take_value(char *text, struct line *line);

#endif
