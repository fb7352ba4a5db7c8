// SPDX-License-Identifier: MIT
// Reaches what the trash holds for an entry.
#ifndef BELAY_JOURNAL_BLOB_H
#define BELAY_JOURNAL_BLOB_H

#include "backends/trash/journal/operation.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#define BLOB_UNMOUNTED ENOMEDIUM

struct blob {
	int dirfd;
	char name[NAME_MAX + 1];
	struct statx status;
};

// Opens the store that holds the entry's blob. BLOB_UNMOUNTED: its volume seems to be away.
int blob_open_store(const char *root, const struct entry *entry);

// Finds the blob, or with `inside` ("/a/b") something in its tree; never through a link. ENOENT:
// the store is there, and it is not.
int blob_find(struct blob *blob, const char *root, const struct kept *kept, const char *inside);
// Goes from an open directory along `top` and then the first `length` bytes of `below`, up to the
// last name and through no link. It leaves `status` unset. Close the blob even if this fails.
int blob_reach(struct blob *blob, int dirfd, const char *top, const char *below, size_t length);
// Likewise along `top`, `below` and `inside`, and sets `status`. It takes over dirfd, which may be
// -1.
int blob_find_in(struct blob *blob, int dirfd, const char *top, const char *below,
		 const char *inside);
// Whether a blob that went to the desktop's trash is still there. May set operation->untidy.
enum whereabouts blob_locate(const char *root, struct operation *operation,
			     const struct kept *head);
void blob_close(struct blob *blob);
int blob_stat(const char *root, const struct kept *kept, const char *inside, struct statx *status);

// Whether another file has the blob's type, mode, time and contents.
bool blob_equals(const struct blob *blob, int dirfd, const char *name, const struct statx *status);
// Whether the file of an entry that was opened for writing is still as it was then.
bool blob_is_idle(const char *root, const struct kept *kept);

// Removes a file or a tree for good, read-only directories included. It follows no link and enters
// no other mount. What is already gone is no error.
int blob_destroy(int dirfd, const char *name);

#endif
