// SPDX-License-Identifier: MIT
// Brings an entry out of the trash, in the way that suits it.
#ifndef BELAY_UNDO_PUTBACK_H
#define BELAY_UNDO_PUTBACK_H

#include "backends/trash/undo/merge.h"

// Puts the entry's contents, or those of a directory that was removed empty, at `path`. With
// PUTBACK_TAKE it may be repeated after an interruption.
int putback_entry(struct repair *repair, const struct kept *kept, const char *path,
		  enum putback_mode mode);

// Whether a file has the blob's mode and bytes. Its time may differ, as a reverted file's does.
bool putback_is_version(const struct blob *blob, int dirfd, const char *name, struct statx status);
// PUTBACK_TAKE writes the blob's bytes into its twin. Call this first, so that later work under the
// file's other names is spared, and the entry comes back as a separate file.
void putback_drop_changed_twin(struct repair *repair, const struct kept *kept);

// Renames to `path` the directory `staged` beside it, which holds all that the repair has restored.
int putback_staged(struct repair *repair, const char *staged, const char *path);

#endif
