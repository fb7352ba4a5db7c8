// SPDX-License-Identifier: MIT
// Collection as the commands see it: its limits, who may make a pass, and its findings in words.
#ifndef BELAY_CLI_GC_H
#define BELAY_CLI_GC_H

#include "backends/trash/gc/gc.h"
#include "cli/context.h"

#define UPKEEP_WORDS_SIZE 320

struct limits upkeep_limits(const struct config *config);

// Measures the trash. Returns -1 and reports nothing if it cannot be read.
int upkeep_usage(const struct context *context, struct usage *usage);
// The same, but of a large trash it gives what the last pass found, at once.
int upkeep_recent_usage(const struct context *context, struct usage *usage);
// One sentence, with no newline: how much the trash holds and, if that is over the cap, why.
const char *upkeep_words(char buffer[UPKEEP_WORDS_SIZE], const struct usage *usage);

// Whether this process may evict: inside a run, only by the run's own settings and the true time.
bool upkeep_is_trusted(const struct context *context);

// If the operation has left the trash for good, reports when and why, and returns true.
bool upkeep_report_evicted(const char *root, uint64_t op);

#endif
