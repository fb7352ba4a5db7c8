// SPDX-License-Identifier: MIT
// gc for the commands: its limits, who may run it, and its figures in words.
#ifndef BELAY_CLI_GC_H
#define BELAY_CLI_GC_H

#include "backends/trash/gc/gc.h"
#include "cli/context.h"

#define GC_DESCRIPTION_SIZE 320

struct gc_limits gc_limits_of(const struct config *config);

// The room that a guarded program has asked for, if it started this process.
struct gc_demand gc_demand_from_environment(void);

// Lists the blobs that a crash has left without entries. A large trash is left to gc.
void gc_recover_quickly(const struct context *context);
// Measures the trash. Returns -1 and reports nothing if it cannot be read.
int gc_usage(const struct context *context, struct usage *usage);
// The same, but of a large trash it gives what the last gc found, at once.
int gc_recent_usage(const struct context *context, struct usage *usage);
// One sentence, with no newline: how much the trash holds and, if that is over the cap, why.
const char *gc_describe_usage(char buffer[GC_DESCRIPTION_SIZE], const struct usage *usage);

// Whether this process may evict: inside a run, only by the run's own settings and the true time.
bool gc_is_trusted(const struct context *context);

#endif
