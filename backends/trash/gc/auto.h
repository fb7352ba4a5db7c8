// SPDX-License-Identifier: MIT
// Automatic gc: when it is due, and the cached figures of the last one.
#ifndef BELAY_GC_AUTO_H
#define BELAY_GC_AUTO_H

#include "backends/trash/gc/gc.h"

enum gc_need {
	GC_NOT_DUE,
	GC_QUICK, // due, and not known to take long
	GC_SLOW,
};

// As the run `run` sees it, or with 0 any run. Takes a few system calls, however large the trash.
enum gc_need gc_need(const char *root, const struct gc_limits *limits, uint64_t run);

enum gc_flags {
	GC_IF_DUE = 1 << 0,      // and not if another gc holds the lock for long
	GC_NO_NEW_FILE = 1 << 1, // the store may be being removed
};

// gc_run, one at a time. It also refreshes the index, and caches its figures in the store.
int gc_run_exclusive(struct gc *gc, enum gc_flags flags);

// Gives the figures of the last gc, if it went by these limits and measuring would take long.
bool gc_cached_usage(const char *root, const struct gc_limits *limits, struct usage *usage);

#endif
