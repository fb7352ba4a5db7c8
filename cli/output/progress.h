// SPDX-License-Identifier: MIT
// Shows at the terminal how long work is going.
#ifndef BELAY_OUTPUT_PROGRESS_H
#define BELAY_OUTPUT_PROGRESS_H

#include "cli/output/report.h"
#include "cli/recover.h"

// The progress and the problems of an undo or a restore.
extern const struct observer terminal_observer;
// A yes at undo's prompt is an approval for the gate; --yes is not.
struct recovery terminal_recovery(const struct settings *settings);
// Reports why it stopped, if `result` is -1, and gives the exit status.
enum status terminal_recovery_end(const struct recovery *recovery, int result);

// Says how to approve, if this event of the gate's is that a request waits.
void observer_show_waiting(const cJSON *event);
// The bytes done of a job, or of a progress event.
void observer_show_bytes(const cJSON *progress);

#endif
