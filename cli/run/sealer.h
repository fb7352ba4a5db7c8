// SPDX-License-Identifier: MIT
// Gives each copy its checksum and writes what is kept to disk, in a thread of its own, so that no
// guarded call waits for either.
#ifndef BELAY_RUN_SEALER_H
#define BELAY_RUN_SEALER_H

#include "backends/trash/keep/record.h"

// Takes each record of the run as it is written. The thread starts with the first that matters.
void sealer_add(const char *root, uint64_t op, const struct record *record);

// Before a run returns: writes the checksums that are still due, but those of huge files.
void sealer_flush(void);
// Before the process exits: leaves all the rest to a process in the background.
void sealer_leave(void);

#endif
