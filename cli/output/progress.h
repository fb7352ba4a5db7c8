// SPDX-License-Identifier: MIT
// Shows at the terminal how long work is going.
#ifndef BELAY_OUTPUT_PROGRESS_H
#define BELAY_OUTPUT_PROGRESS_H

#include "backends/trash/undo/repair.h"

#include <cJSON.h>

// The progress and the problems of an undo or a restore.
extern const struct repair_observer terminal_observer;

// Says how to approve, if this event of the gate's is that a request waits.
void observer_show_waiting(const cJSON *event);
// The bytes done of a job, or of a progress event.
void observer_show_bytes(const cJSON *progress);

#endif
