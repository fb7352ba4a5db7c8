// SPDX-License-Identifier: MIT
// A cache of the files that a process has created, such as lock files and temporaries. A file that
// drops out of the cache is kept like any other.
#ifndef BELAY_FRESH_H
#define BELAY_FRESH_H

#include <sys/stat.h>
#include <sys/types.h>

enum freshness {
	FRESH_NOT,
	FRESH_OWN,   // made by this process
	FRESH_YOUNG, // in the last ten seconds, too: not worth keeping
};

enum freshness fresh_lookup(pid_t pid, const struct statx *status, const char *name);
void fresh_note_created(pid_t pid, const struct statx *status, const char *name);
// A new name for a file is the process's own, but never young: the bytes may be anyone's.
void fresh_note_linked(pid_t pid, const struct statx *status, const char *name);
void fresh_note_renamed(pid_t pid, const struct statx *status, const char *from, const char *to);
void fresh_forget(pid_t pid, const struct statx *status, const char *name);

#endif
