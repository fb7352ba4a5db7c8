// SPDX-License-Identifier: MIT
// A process that writes entries in a burst appends a stretch of spaces to its journal, maps it, and
// fills it without system calls. As with a write, an entry is in the page cache before its call.
//
// An extent begins with a line that gives its deadline, which a reader waits for. The writer blanks
// that line if it is done sooner. So no reader sees an extent change, and the length of a journal
// still tells whether it has grown.
#ifndef BELAY_EXTENT_H
#define BELAY_EXTENT_H

#include "common/sys.h"
#include "common/text.h"

// Followed by an uptime, in decimal.
#define EXTENT_WORD "extent\t"
#define EXTENT_LIFETIME (NS_PER_SECOND / 50)

// Puts an entry's line into this process's extent of the operation's journal, making one if a burst
// is under way. `line` has 64 KiB to spare. If this returns false, append the line as usual and
// then call extent_abandon.
bool extent_add(const char *root, uint64_t op, struct text *line);
// Keeps later entries from landing in front of one that was appended.
void extent_abandon(void);
// Spares readers the wait, when no further entry is likely.
void extent_finish(void);
// Whether a burst is under way.
bool extent_is_open(void);

#endif
