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
// `since` is an uptime before the open.
struct holder holders_find(const struct statx *file, pid_t opener, int64_t since);
// Whether that descriptor is still the file's.
bool holder_holds(struct holder holder, const struct statx *file);

#endif
