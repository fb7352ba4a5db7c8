// SPDX-License-Identifier: MIT
// The files that are open for writing, in any process that this user may look into.
#ifndef BELAY_UNDO_WRITERS_H
#define BELAY_UNDO_WRITERS_H

#include "common/map.h"

// Adds the inode_key of each, as far as it can.
void writers_list(struct map *files);
// Adds those that are mapped shared and writable, which need no descriptor.
void writers_list_mapped(struct map *files);
// Adds the directories that are open, through which files can be written.
void writers_list_directories(struct map *directories);

#endif
