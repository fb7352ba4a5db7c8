// SPDX-License-Identifier: MIT
// As much of a file, or of the difference between two, as a page can show.
#ifndef BELAY_WEB_EXCERPT_H
#define BELAY_WEB_EXCERPT_H

#include "cli/output/json.h"

#define LONGEST_TEXT ((size_t)256 * 1024)
#define LARGEST_DIFFED ((uint64_t)4 * 1024 * 1024)

// Adds the first LONGEST_TEXT bytes, up to the end of a line if there is one, and `truncated`.
// Bytes that are not UTF-8 become \xNN.
void excerpt_add(cJSON *object, const char *key, const char *bytes, size_t length);
// Adds `hunks`, which is empty if the bytes are the same; or else why there are none, as
// `incomparable`: "missing", "large" or "binary".
int excerpt_add_hunks(cJSON *object, const struct file_state *before,
		      const struct file_state *after);

#endif
