// SPDX-License-Identifier: MIT
// Lengths of time as people write them.
#ifndef BELAY_DURATION_H
#define BELAY_DURATION_H

#include <stdbool.h>
#include <stdint.h>

#define DAY UINT64_C(86400)
#define DURATION_SIZE 24

// "90" (seconds), "10m", "2 Hours". Any start of a unit's name will do.
bool duration_parse(const char *text, uint64_t *seconds);
// In the largest unit that is exact: "45s", "2m", "24h". Returns `text`.
const char *duration_format(char text[DURATION_SIZE], uint64_t seconds);

#endif
