// SPDX-License-Identifier: MIT
// Faithful copies: bytes, holes, mode, owner where allowed, times and extended attributes.
#ifndef BELAY_COPY_H
#define BELAY_COPY_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

// The caller lends the working space, which is too large for a guest's stack.
struct copy_space {
	char names[65536];
	char value[65536];
	bool was_cloned; // set by copy_entry if it made a reflink, which is atomic
};

#define COPY_UNLIMITED UINT64_MAX
#define COPY_NO_BYTES (UINT64_MAX - 1) // as a limit: make an empty file with the same metadata
#define COPY_OVER_LIMIT EOVERFLOW

// Opens a file or directory for reading without touching its access time, and even if its owner,
// this user, has taken away the right to read it.
int copy_open_source(int dirfd, const char *name, const struct statx *status);

// Fills the empty file `to`. Without a reflink, more than `limit` bytes of data is COPY_OVER_LIMIT.
int copy_bytes(int from, int to, uint64_t limit);
int copy_metadata(int from, int to, const struct statx *status, struct copy_space *space);
// Takes away the access lists that something new has inherited from its directory.
void copy_disinherit(int fd);
// Takes away its user.* attributes.
void copy_strip(int fd, struct copy_space *space);

// Whether `copy` has the same bytes, and whether it has each of the original's attributes.
bool copy_has_bytes(int original, int copy, struct copy_space *space);
bool copy_has_attributes(int original, int copy, struct copy_space *space);

// Makes `to`, which must not exist, a copy of a file, a link or a special file, or of a directory
// without its contents. A failure leaves nothing behind.
int copy_entry(int from_dirfd, const char *from, int to_dirfd, const char *to, uint64_t limit,
	       struct copy_space *space);
// The same for a regular file with this status. The copy appears whole or not at all, and sooner
// than a rename would let it. It needs O_TMPFILE, /proc, and a `to` that names its directory.
int copy_atomically(int from_dirfd, const char *from, const struct statx *status, int to_dirfd,
		    const char *to, struct copy_space *space);
// Removes such a copy. Keeps errno.
void copy_remove(int dirfd, const char *name, mode_t mode);

#endif
