// SPDX-License-Identifier: MIT
// Unified diffs.
#ifndef BELAY_OUTPUT_DIFF_H
#define BELAY_OUTPUT_DIFF_H

#include "backends/trash/trash.h"
#include "cli/output/edits.h"

#include <stdio.h>

// Gets a line of a unified diff: its first character, and the rest with the newline.
typedef int diff_visit(char marker, const char *line, size_t length, void *context);

// Gives the first `size` bytes of an open file, and fails if it has fewer. Unload them even then.
int diff_load(struct lines *text, int fd, size_t size);
void diff_unload(struct lines *text);

// Visits the lines of the hunks from one text to another, until a result of -1.
int diff_hunks(struct lines old, struct lines new, diff_visit *visit, void *context);
// Writes a line to the FILE `context`, made safe for a terminal and in colour if it is one.
diff_visit diff_write_line;
// As git judges it: by a NUL near the start.
bool diff_is_binary(const char *bytes, size_t size);

// Writes a unified diff from the blob to what is at `path` now, or to nothing if no file is. The
// text is made safe for a terminal. Of a link it says where it led, and of anything else nothing.
int diff_write(FILE *out, const struct blob *blob, const char *path);

#endif
