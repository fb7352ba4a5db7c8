// SPDX-License-Identifier: MIT
// What a shell in a run with hidden credentials reads in place of its start-up files.
#ifndef BELAY_PRELOAD_STARTUP_H
#define BELAY_PRELOAD_STARTUP_H

#include "backends/trash/keep/settings.h"

// If the caller is a shell, and has opened ~/.bashrc or its like for reading, puts a copy under
// `fd` that lacks the assignments that would bring the keys back, and returns true. Keeps errno.
bool startup_serve(const struct settings *settings, int fd);

#endif
