// SPDX-License-Identifier: MIT
// Passes of collection: when one is due, and what the last one found.
#ifndef BELAY_GC_SCHEDULE_H
#define BELAY_GC_SCHEDULE_H

#include "backends/trash/gc/gc.h"

enum schedule_need {
	PASS_NOT_DUE,
	PASS_QUICK, // due, and not known to take long
	PASS_SLOW,
};

// As the run `run` sees it, or with 0 any run. Takes a few system calls, however large the trash.
enum schedule_need schedule_need(const char *root, const struct limits *limits, uint64_t run);

enum schedule_flags {
	PASS_IF_DUE = 1 << 0,      // and not if another pass goes on for long
	PASS_NO_NEW_FILE = 1 << 1, // the store may be being removed
};

// Makes a pass, one at a time, refreshes the index, and notes it in the store.
int schedule_pass(struct retention *retention, enum schedule_flags flags);

// Gives the figures of the last pass, if it went by these limits and measuring would take long.
bool schedule_recall_usage(const char *root, const struct limits *limits, struct usage *usage);

#endif
