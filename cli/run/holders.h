// SPDX-License-Identifier: MIT
// Finds the process that has a file open for writing. A descriptor passes only to children, so the
// search covers the process that opened the file and those that have started since. A lease would
// be exact, but fails any other program's open with O_NONBLOCK while it lasts.
#ifndef BELAY_RUN_HOLDERS_H
#define BELAY_RUN_HOLDERS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

struct holder {
	pid_t pid; // 0 if there is none
	int fd;    // -1 for a mapping
};

// Notes which processes are older than the run.
void holders_start(void);
// Forgets what was seen. Until the next call, each process is looked at once only.
void holders_refresh(void);
// Looks at those who may hold what `opener` opened. `since` is an uptime before the open.
void holders_search(pid_t opener, int64_t since);
// What the searches since the last refresh have found, and how long they took.
struct holder holders_of(const struct statx *file);
int64_t holders_effort(void);
// Searches no further than it must for one file.
struct holder holders_find(const struct statx *file, pid_t opener, int64_t since);
// Whether that descriptor is still the file's.
bool holder_holds(struct holder holder, const struct statx *file);

#endif
