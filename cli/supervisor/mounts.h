// SPDX-License-Identifier: MIT
// Maps a path in the caller's mount namespace to the supervisor's. link(2) cannot cross mounts, and
// undo needs a path that is valid outside the sandbox.
#ifndef BELAY_MOUNTS_H
#define BELAY_MOUNTS_H

#include "cli/supervisor/caller.h"

// Finds the same place among this process's mounts, or else marks it as astray.
int mounts_translate(struct place *place, const struct caller *caller);

#endif
