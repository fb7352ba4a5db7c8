// SPDX-License-Identifier: MIT
// A parse error: its line and its message.
#ifndef BELAY_PROBLEM_H
#define BELAY_PROBLEM_H

#include "common/macros.h"

// A zeroed struct is no problem.
struct problem {
	unsigned line; // 0 for the file as a whole
	char *cause;   // NULL if errno says it all
};

// Records "cause; what to do", sets errno to EINVAL and returns -1. Never quote the file:
// any part of any line may be a secret, pasted in the wrong place.
PRINTF_LIKE(2) int problem_set(struct problem *problem, const char *format, ...);
// Returns "PATH:LINE: cause", to be freed, and empties the problem. Keeps errno.
char *problem_take(struct problem *problem, const char *path);

#endif
