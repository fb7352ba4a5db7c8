// SPDX-License-Identifier: MIT
// Turns large plain blobs into deltas against an earlier version of their path, or against a blob
// with the same content. The keep path does that itself for a file that is changed in place; this
// is for files that are replaced or removed.
#ifndef BELAY_GC_COMPACT_H
#define BELAY_GC_COMPACT_H

#include "backends/trash/gc/plan.h"

// Looks at the blobs kept since that time. Returns whether it changed any, which outdates the plan.
bool gc_compact(const char *root, const struct gc_plan *plan, int64_t since);

#endif
