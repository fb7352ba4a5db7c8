// SPDX-License-Identifier: MIT
// Watches the free room of the volumes that hold blobs, and runs gc before a program fills one.
// The less room there is, the more often it looks.
#ifndef BELAY_RUN_ROOM_WATCH_H
#define BELAY_RUN_ROOM_WATCH_H

#include "backends/trash/gc/plan.h"

// Looks at each volume once. Returns the milliseconds until the next look is due, and sets `demand`
// if gc should run now. For one thread only.
int room_watch(const char *root, const struct gc_limits *limits, struct gc_demand *demand);

#endif
