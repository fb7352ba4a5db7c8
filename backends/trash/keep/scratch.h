// SPDX-License-Identifier: MIT
// Scratch is what is known to be rebuildable. It is kept like the rest, but listed last and evicted
// first, so whatever is in doubt is work.
#ifndef BELAY_SCRATCH_H
#define BELAY_SCRATCH_H

#include "backends/trash/keep/settings.h"

#include <sys/stat.h>

// `path` is absolute. Of a file that is yet to be created, `status` has only the type. It may open
// a file that exists.
bool scratch_matches(const struct settings *settings, const char *path, const struct statx *status);
// Whether something is older than the built directory that holds it, and so came from elsewhere.
bool scratch_predates(const struct statx *status, const struct statx *directory);
// Call it before work is renamed to `to`. A built directory that takes it in is scratch no more.
void scratch_note_arrival(const struct settings *settings, const char *to,
			  const struct statx *work);

#endif
