// SPDX-License-Identifier: MIT
// Finds blobs that no entry names, as a power cut or a damaged journal leaves them, and gives them
// entries in a new operation. From then on they are listed, restored and evicted like any other.
#ifndef BELAY_GC_RECOVER_H
#define BELAY_GC_RECOVER_H

#include <stdbool.h>

// Unless `thorough`, it looks only for operations whose journal is gone, and reads none. It also
// completes the evictions that were cut short. It takes catalog_lock only when it finds something,
// and leaves that for the next time if the lock is held.
void gc_recover(const char *root, bool thorough);

#endif
