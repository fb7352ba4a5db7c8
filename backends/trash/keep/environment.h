// SPDX-License-Identifier: MIT
// The variables that keep the guard on in a new program.
#ifndef BELAY_ENVIRONMENT_H
#define BELAY_ENVIRONMENT_H

#include "backends/trash/keep/settings.h"

#define HANDOVER_VARIABLE "BELAY_HANDOVER"
#define STEP_VARIABLE "BELAY_STEP"
// A program built with AddressSanitizer will not start unless its runtime is the first library.
#define ASAN_OPTION "verify_asan_link_order=0"
// The most that Linux lets exec pass on.
#define LARGEST_ENVIRONMENT ((size_t)6 << 20)

struct environment_guard {
	const char *library;
	const char *settings;        // NAME=VALUE, or NULL
	const char *handover;        // likewise
	const char *step;            // likewise
	const struct settings *path; // unless NULL, PATH gets this run's shims and belay
};

// The value of a variable in envp, which may be NULL.
const char *environment_find(char *const envp[], const char *name);
// Whether envp has libbelay.so in LD_PRELOAD, from wherever.
bool environment_preloads(char *const envp[]);

// Calls `use` with a copy of envp, on the stack, in which each of the guard's variables stands
// once, at the end. Other libraries in LD_PRELOAD stay. Returns what `use` does.
int environment_with_guard(char *const envp[], const struct environment_guard *guard,
			   int (*use)(char *const envp[], void *context), void *context);

#endif
