// SPDX-License-Identifier: MIT
// Reads a whole file after checking its owner and permissions.
#ifndef BELAY_TRUSTED_H
#define BELAY_TRUSTED_H

#include "policy/config/problem.h"

#include <stddef.h>

enum trust {
	TRUST_WRITERS, // only this user, or root, can have written it
	TRUST_PRIVATE, // it is this user's, and no one else can even read it
	TRUST_NOBODY,  // anyone may have put it there, so it must not be a link
};

// Returns the whole of a regular file of at most `limit` bytes, with a NUL added, to be freed.
// On failure errno is ENOENT only if nothing has that name, not even a broken link.
char *trusted_read(const char *path, enum trust trust, size_t limit, size_t *size,
		   struct problem *problem);

#endif
