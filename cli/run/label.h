// SPDX-License-Identifier: MIT
#ifndef BELAY_RUN_LABEL_H
#define BELAY_RUN_LABEL_H

#include <stddef.h>

// The first words of a prompt or a tool call, on one line. What looks like a secret becomes "***":
// a generated key, a URL's password or query, the value after a word such as "password", and all
// from a PEM block on. A text that is cut ends in "...".
void label_make(char *label, size_t size, const char *text);

#endif
