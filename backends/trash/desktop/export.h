// SPDX-License-Identifier: MIT
// Hands what was removed to the desktop's trash: an item for each file or tree. Scratch and
// overwritten versions stay in belay's store, as does whatever cannot be handed over whole.
#ifndef BELAY_DESKTOP_EXPORT_H
#define BELAY_DESKTOP_EXPORT_H

#include "backends/trash/journal/operation.h"

// `home_can` is the real path of $XDG_DATA_HOME/Trash. The caller holds catalog_lock. It may be
// repeated, and cut short at any point.
void desktop_export(const char *root, const char *home_can, uint64_t op);

#endif
