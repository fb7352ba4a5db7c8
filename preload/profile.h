// SPDX-License-Identifier: MIT
// A login shell's start-up files set PATH afresh, and so drop the shims. No variable makes every
// shell run a command after those files, so the last of them is opened as a short script that reads
// the real one and then mends PATH.
#ifndef BELAY_PRELOAD_PROFILE_H
#define BELAY_PRELOAD_PROFILE_H

// Call it for each file that is opened for reading. Returns a descriptor to use in its place, or
// -1. Keeps errno.
int profile_open(const char *path, int flags);

#endif
