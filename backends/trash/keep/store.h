// SPDX-License-Identifier: MIT
// The directories that hold blobs: the home store, which also holds the journal, and one on each
// other volume, so that keeping stays a link.
#ifndef BELAY_STORE_H
#define BELAY_STORE_H

#include "backends/trash/keep/place.h"

#include <errno.h>

#define VOLUME_STORE_PREFIX ".belay-trash-"
#define STORE_FORMAT_FILE "format"
#define STORE_TOO_NEW EPROTONOSUPPORT

struct store {
	int fd;
	char path[PATH_MAX]; // "" for the home store, as in an entry
};

// Opens a store that exists. EPERM: it is someone else's.
int store_open(const char *path);
// Opens one of the files of a store that exists. One that it makes is for the user alone.
int store_open_file(const char *path, const char *name, int flags);
// Opens the home store, making it and the directories above it if need be.
int store_open_home(const char *root);
// Opens the next store that a link from `place` should reach, making it if need be. *cursor
// starts at 0. EXDEV: there are no more.
int store_open_near(struct store *store, const char *root, const struct place *place,
		    size_t *cursor);
// Takes away a volume's store that has never held anything.
void store_remove_if_unused(const struct store *store);

// Whether a volume's store holds the blobs of no home store but this one.
bool store_serves_only(int store, const char *root);

// Fails with STORE_TOO_NEW if a later belay wrote it.
int store_check_format(int fd);
// As store_check_format, and marks a new or older store as being of this format.
int store_claim(int fd);

// A blob's path within its store. The suffix is "" or one of these.
#define BLOB_PATH_SIZE 48
#define BLOB_PART ".part"
#define BLOB_TWIN ".twin"
#define BLOB_SHARED ".shared" // delta.h describes these four
#define BLOB_DELTA ".delta"
#define BLOB_BASE ".base"
#define BLOB_BLOCKS ".blocks"
#define BLOB_EXTRACTED ".tmp"
const char *store_blob_path(char buffer[BLOB_PATH_SIZE], uint64_t op, uint64_t entry,
			    const char *suffix);
// The directory of an operation's blobs.
const char *store_blobs_path(char buffer[BLOB_PATH_SIZE], uint64_t op);
int store_make_blobs(int fd, uint64_t op);

// Whether a directory of this name in a store holds more files the more is kept.
bool store_grows_in(const char *name);

// Whether a name, which ends at a slash or a NUL, is that of some user's store on a volume.
bool store_is_volume_name(const char *name);
// Whether any component of an absolute path is such a name.
bool store_is_on_path(const char *path);
// The name of this user's store on a volume.
const char *store_volume_name(char buffer[BLOB_PATH_SIZE]);

#endif
