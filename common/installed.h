// SPDX-License-Identifier: MIT
// Finds belay's own files from the place of one of them: in a build tree, under a prefix that
// has been moved, or where configure was told.
#ifndef BELAY_INSTALLED_H
#define BELAY_INSTALLED_H

#include "common/text.h"

enum part {
	PART_PROGRAM, // belay
	PART_LIBRARY, // libbelay.so
	PART_SHIM,    // rm, beside the other shims
	PART_GATE,    // belay-gate
};

#define LIBRARY_NAME "libbelay.so"
// Beside the library, this holds a directory for each value of the loader's $PLATFORM.
#define PLATFORMS_NAME "platform"

// Sets `found` to the path of `wanted`, given the real path of the part `known`.
int installed_find(struct text *found, enum part wanted, enum part known, const char *known_path);

// Whether the program in this process is belay or a shim, of any installation.
bool installed_is_running(void);

#endif
