// SPDX-License-Identifier: MIT
// A plan's net change as a patch in git's format, which `git apply -R` reverses.
#ifndef BELAY_OUTPUT_PATCH_H
#define BELAY_OUTPUT_PATCH_H

#include "backends/trash/trash.h"

#include <stdio.h>

// git takes a larger file for binary, and no patch of twice this size.
#define PATCH_LARGEST_MIB 512

enum patch_form {
	PATCH_EXACT,    // for git
	PATCH_READABLE, // for a terminal: control characters escaped, binary files only named
	PATCH_STAT,     // a line for each file
};

struct patch {
	FILE *out;
	enum patch_form form;
	const char *base; // paths are relative to it, and what lies outside it is left out
	bool all;         // routine and housekeeping too
	// Each may be NULL.
	bool (*hides)(const char *path, const void *context);
	const void *context;
	size_t most_bytes; // unless 0, no file is begun once `out` is this long
	// The results.
	uint64_t files, insertions, deletions;
	uint64_t outside;     // files outside the base, hidden ones, and remote ones
	uint64_t unavailable; // files of which a version is not in the trash
	uint64_t too_large;   // for PATCH_EXACT
	bool truncated;
};

// The top of the repository that holds the directory, else the directory: where git looks for a
// patch's paths. To be freed.
char *patch_find_base(const char *directory);
int patch_write(struct patch *patch, struct plan *plan, struct fault *fault);

#endif
