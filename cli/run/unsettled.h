// SPDX-License-Identifier: MIT
// An entry is written before its call, so it waits here until the call has been made and the file
// is closed, and is then settled. A file that stays open passes to held-files.c.
//
// Part of the settler, and called under its lock.
#ifndef BELAY_RUN_UNSETTLED_H
#define BELAY_RUN_UNSETTLED_H

#include "cli/run/held-files.h"

void unsettled_start(const struct settings *settings, struct settle_batch *batch);
// Reads the journals that have grown, and settles what it can. Returns whether any entry is left.
bool unsettled_check(enum urgency urgency);
uint64_t unsettled_entries_seen(void);

#endif
