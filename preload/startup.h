// SPDX-License-Identifier: MIT
// What a shell in a run with hidden credentials reads in place of its start-up files.
#ifndef BELAY_PRELOAD_STARTUP_H
#define BELAY_PRELOAD_STARTUP_H

#include "backends/trash/keep/settings.h"

// If the caller is a shell, and has opened one of these for reading, puts an edited copy under
// `fd` and returns true. Keeps errno.
//
//   ~/.bashrc and its like   without the assignments that would bring the keys back
//   /etc/profile             which resets PATH, with the shims put first again
bool startup_serve(const struct settings *settings, int fd, const char *path);

#endif
