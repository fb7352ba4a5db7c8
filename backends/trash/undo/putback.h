// SPDX-License-Identifier: MIT
// Brings an entry out of the trash, in the way that suits it.
#ifndef BELAY_UNDO_PUTBACK_H
#define BELAY_UNDO_PUTBACK_H

#include "backends/trash/undo/merge.h"

// Puts the entry's contents, or those of a directory that was removed empty, at `path`. With
// PUTBACK_TAKE it may be repeated after an interruption.
int putback_entry(struct repair *repair, const struct kept *kept, const char *path,
		  enum putback_mode mode);

// Renames to `path` the directory `staged` beside it, which holds all that the repair has restored.
int putback_staged(struct repair *repair, const char *staged, const char *path);

#endif
