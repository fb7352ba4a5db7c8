// SPDX-License-Identifier: MIT
// What has left the trash for good, and why. The log is bounded: its oldest lines go.
#ifndef BELAY_GC_LOG_H
#define BELAY_GC_LOG_H

#include "backends/trash/journal/operation.h"

// The reasons, besides those of gc_reason_name.
#define REASON_DELETED "deleted"
#define REASON_FORGOTTEN "not_mounted"

struct gc_log_entry {
	int64_t time;
	char reason[32];
};

int gc_log_add(const char *root, const struct operation *operation, const char *reason,
	       uint64_t bytes);
// Whether the log tells what became of the operation.
bool gc_log_find(const char *root, uint64_t op, struct gc_log_entry *found);

#endif
