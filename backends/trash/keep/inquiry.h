// SPDX-License-Identifier: MIT
// Gets the settings outside a run, by running `belay env --settings`: only belay reads belay.ini.
#ifndef BELAY_INQUIRY_H
#define BELAY_INQUIRY_H

#include "common/installed.h"

#include <limits.h>

#define INQUIRY_HOMES 3

// The program's whole environment: where to look for belay.ini and the trash.
struct inquiry_homes {
	char assignments[INQUIRY_HOMES][PATH_MAX];
};

struct inquiry {
	enum part self; // who asks, and from where it was loaded
	const char *self_path;
	const struct inquiry_homes *homes;
	bool has_stderr; // so that the program may say why it refuses
	char *answer;    // SETTINGS_SIZE bytes of zeros, mapped as shared
};

// Leaves what the program printed in the answer: nothing, if it refused. The calling process sees
// neither a child nor a pipe.
int inquiry_make(struct inquiry *inquiry);

#endif
