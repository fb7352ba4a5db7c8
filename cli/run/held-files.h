// SPDX-License-Identifier: MIT
// Files that a process of the run holds open for writing, such as a database. No hook sees those
// writes, so each file is copied when it has been quiet for a while and when a step begins. If
// it then changes, that copy becomes the blob of a new entry, in the step of the change.
//
// Part of the settler, and called under its lock.
#ifndef BELAY_RUN_HELD_FILES_H
#define BELAY_RUN_HELD_FILES_H

#include "backends/trash/journal/settle.h"
#include "backends/trash/keep/settings.h"
#include "cli/run/holders.h"

enum urgency {
	WHEN_READY, // to settle a file that is closed, or has been quiet
	AT_ONCE,    // also one that is open: a step begins
	AT_THE_END, // also one whose call shows no effect; and there is no time for copies
};

void held_files_start(const struct settings *settings, struct settle_batch *batch);
// Removes the copies that were never needed.
void held_files_stop(void);

// Takes over the settling of an entry whose file is still open.
void held_files_add(uint64_t op, const struct record *record, const struct statx *status,
		    struct holder holder);
// For each new entry of the run, since it may be about a held file.
void held_files_note_entry(uint64_t op, const struct record *record);
// Looks at every file. Returns whether any is still held.
bool held_files_check(enum urgency urgency);

#endif
