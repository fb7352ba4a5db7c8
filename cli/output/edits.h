// SPDX-License-Identifier: MIT
// Finds the lines in which two texts differ.
#ifndef BELAY_OUTPUT_EDITS_H
#define BELAY_OUTPUT_EDITS_H

#include <stddef.h>
#include <string.h>

// Bytes that need not end with a NUL, or with a newline.
struct lines {
	const char *bytes;
	size_t size;
};

enum side {
	OLD,
	NEW,
};

// Replaces `count[OLD]` lines by `count[NEW]`. Lines are numbered from 0.
struct edit {
	size_t start[2], count[2];
};

// Starts zeroed. Free the items.
struct edits {
	struct edit *items; // in order, with at least one common line between any two
	size_t count;
};

// They are the fewest, unless thousands of lines have changed places. Time grows as the texts do.
int edits_find(struct edits *edits, struct lines old, struct lines new);

// Cuts off the first line, with its newline. It is empty only at the end.
static inline struct lines lines_take(struct lines *text)
{
	const char *newline = memchr(text->bytes, '\n', text->size);
	struct lines line = { text->bytes,
			      newline ? (size_t)(newline + 1 - text->bytes) : text->size };

	text->bytes += line.size;
	text->size -= line.size;
	return line;
}

#endif
