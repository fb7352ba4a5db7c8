// SPDX-License-Identifier: MIT
// An agent's client, or tmux, that is started anywhere in a run is started by `belay launch`, which
// keeps its work inside the run. Going by exec and not by PATH catches aliases, npx and full paths.
#ifndef BELAY_PRELOAD_LAUNCH_H
#define BELAY_PRELOAD_LAUNCH_H

#include <stdbool.h>

typedef int launch_starter(const char *path, char *const argv[], void *context);

// Calls `start` with the program and the arguments that stand for these, which are mostly the same.
// With `search`, a bare name is looked for on PATH. Uses neither the heap nor `environ`'s storage.
int launch_redirect(const char *path, bool search, char *const argv[], char *const envp[],
		    launch_starter *start, void *context);

#endif
