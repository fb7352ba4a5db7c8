// SPDX-License-Identifier: MIT
// Finds out whether any process has a file open or mapped, by asking the kernel for a lease.
#ifndef BELAY_OPENERS_H
#define BELAY_OPENERS_H

#include <stdbool.h>
#include <sys/stat.h>

enum openers {
	OPENERS_NONE,
	OPENERS_SOME,
	OPENERS_UNKNOWN, // the file is someone else's, or its file system cannot tell
};

// `access` is O_WRONLY to ask about writers, or O_RDWR about readers too.
enum openers openers_of(int dirfd, const char *name, int access);
// Whether some process would notice a link in the trash, or go on writing to it.
bool openers_forbid_link(int dirfd, const char *name, const struct statx *status);
// Whether, on this descriptor's volume, a lease sees every mapping and the first write through a
// new one moves the file's times.
bool openers_cannot_hide(int fd);

#endif
