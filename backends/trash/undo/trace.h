// SPDX-License-Identifier: MIT
// Follows each file through the events that came between and after the span's own, to learn from
// the journals alone whether someone else has changed it.
#ifndef BELAY_UNDO_TRACE_H
#define BELAY_UNDO_TRACE_H

#include "backends/trash/undo/planner.h"

// Sets each node's `next` and `latest`, NODE_DIVERGED, NODE_CHANGED_LATER and NODE_RESUMED.
void trace_nodes(struct plan *plan);
// If someone else edited an older file in the middle of the span, and the span then overwrote or
// removed it: the event that has kept their version. Otherwise 0.
uint32_t trace_interim(struct plan *plan, uint32_t node);
// Whether undos, and the steps that they undid, are all that has touched the path after the span.
bool trace_is_restored(const struct plan *plan, const char *path);
// The span's last event on a file with several names, under any of them. 0 if there is none, or if
// someone else changed the file in between.
uint32_t trace_last_on_inode(const struct plan *plan, uint64_t key);

// What the event left, provided that the look found its file and not another.
bool trace_outcome(struct plan *plan, uint32_t event, uint32_t next, struct settled *settled);
// Whether the file at the path is in that state.
bool trace_matches(const struct settled *left, const char *path, const struct statx *status);
// Whether a file with several names is as the span or an undo last left it, under any of them.
bool trace_is_as_last_seen(struct plan *plan, uint64_t key, const char *path,
			   const struct statx *status);

#endif
