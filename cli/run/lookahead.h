// SPDX-License-Identifier: MIT
// Compares a large file with its last version during a pause, so that the next step that opens it
// finds its changed blocks ready in the store's `held` directory. Only speed depends on this.
#ifndef BELAY_RUN_LOOKAHEAD_H
#define BELAY_RUN_LOOKAHEAD_H

#include "backends/trash/keep/record.h"

// Call with each record of the run. The first that matters starts a thread.
void lookahead_add(const char *root, const struct record *record);
// Removes what is waiting, just before the process exits.
void lookahead_leave(void);

#endif
