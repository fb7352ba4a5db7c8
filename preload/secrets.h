// SPDX-License-Identifier: MIT
// Refuses to open or connect to a hidden file. Each refusal is EACCES; otherwise errno is kept.
#ifndef BELAY_PRELOAD_SECRETS_H
#define BELAY_PRELOAD_SECRETS_H

#include <stdbool.h>

// Whether this run hides anything. If not, a read costs nothing extra.
bool secrets_are_hidden(void);
// Before a call that may change the file, or that libc will make.
int secrets_check(int dirfd, const char *path);
// After an open for reading: returns `fd`, or closes it and returns -1.
int secrets_check_opened(int fd, int dirfd, const char *path);

#endif
