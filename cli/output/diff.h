// SPDX-License-Identifier: MIT
// Compares a kept file with today's, by way of diff(1).
#ifndef BELAY_OUTPUT_DIFF_H
#define BELAY_OUTPUT_DIFF_H

#include "backends/trash/trash.h"

#include <stdio.h>

// Writes a unified diff from the blob to what is at `path` now, or to nothing if no file is. The
// text is made safe for a terminal. Of a link it says where it led, and of anything else nothing.
int diff_write(FILE *out, const struct blob *blob, const char *path);

#endif
