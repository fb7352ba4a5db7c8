// SPDX-License-Identifier: MIT
// Evicts part of a removed tree, so that a program that needs a little room does not cost the user
// all of a large accident.
#ifndef BELAY_GC_TRIM_H
#define BELAY_GC_TRIM_H

#include "backends/trash/journal/operation.h"

// Removes the tree's largest files until `wanted` bytes are free. Each gets an entry of its own,
// marked as evicted, so that an undo names it. The caller holds catalog_lock.
void gc_trim_tree(const char *root, const struct kept *tree, uint64_t wanted);

#endif
