// SPDX-License-Identifier: MIT
// What a kill or a crash has left lying in the store.
#ifndef BELAY_GC_DEBRIS_H
#define BELAY_GC_DEBRIS_H

#include <stdint.h>

// Completes the evictions that were cut short, and removes from the home store the blobs, at least
// that old, whose journal is gone. It takes catalog_lock only for a moment, when it finds any.
void debris_clear(const char *root, uint64_t hours);

#endif
