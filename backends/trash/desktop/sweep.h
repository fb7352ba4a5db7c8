// SPDX-License-Identifier: MIT
// Finds the operations of a run that are over, and hands them to the desktop's trash.
#ifndef BELAY_DESKTOP_SWEEP_H
#define BELAY_DESKTOP_SWEEP_H

#include "backends/trash/keep/settings.h"

// How far the run has got.
enum moment {
	MOMENT_MIDWAY,
	MOMENT_COMMAND_ENDED,
	MOMENT_ALL_ENDED,
};

// Looks at the operations from *oldest on, and moves that past those it has seen to. It waits for
// catalog_lock that long in all. Returns whether any is left for later. Unless mode = system, it
// does nothing.
bool desktop_sweep(const struct settings *settings, uint64_t *oldest, enum moment moment,
		   int patience_ms);

#endif
