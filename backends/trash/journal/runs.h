// SPDX-License-Identifier: MIT
// The runs that are going on now, with this user and this trash.
#ifndef BELAY_JOURNAL_RUNS_H
#define BELAY_JOURNAL_RUNS_H

#include "backends/trash/keep/run-state.h"

// The state is attached only during the visit.
void runs_each(const struct settings *settings,
	       void (*visit)(struct run_state *state, void *context), void *context);
// Has each record what its latest changes have left. Returns whether any is at work at this moment,
// and so may be about to change a file.
bool runs_settle(const struct settings *settings);

#endif
