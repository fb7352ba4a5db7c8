// SPDX-License-Identifier: MIT
// Reaches what the trash holds for an entry.
#ifndef BELAY_JOURNAL_BLOB_H
#define BELAY_JOURNAL_BLOB_H

#include "backends/trash/journal/operation.h"
#include "backends/trash/journal/withhold.h"
#include "backends/trash/keep/delta.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#define BLOB_UNMOUNTED ENOMEDIUM
#define BLOB_DAMAGED EBADMSG

struct blob {
	int dirfd;
	char name[NAME_MAX + 1];
	struct statx status;
	bool extracted; // a private copy, which blob_close removes if it is still there
};

// Entries of one store and one operation come in long runs, so the last of each is held open.
// Starts zeroed.
struct blob_cache {
	uint64_t store_key,
		op; // a hash of the store's path, and whose blobs; 0 if that is not open
	int store, directory;
};

// Opens the store that holds the entry's blob. BLOB_UNMOUNTED: its volume seems to be away.
int blob_open_store(const char *root, const struct entry *entry);

// The same, but the cache owns the descriptor, and STORE_TOO_NEW is a failure too.
int blob_cached_store(struct blob_cache *cache, const char *root, const struct entry *entry);

// Finds the blob, or with `inside` ("/a/b") something in its tree; never through a link. ENOENT:
// the store is there, and it is not. A version that is stored as changed blocks is extracted into a
// plain file, which costs a whole copy; blob_stat, blob_open and blob_has_bytes never do that.
int blob_find(struct blob *blob, const char *root, const struct kept *kept, const char *inside);
// The same for each of many whole entries.
int blob_find_cached(struct blob *blob, const char *root, const struct kept *kept,
		     struct blob_cache *cache);
void blob_cache_clear(struct blob_cache *cache);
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
// Whether it is the copy of one name of several, beside which a twin may lie.
bool blob_may_have_twin(const struct kept *kept);
// The name of the entry's twin, in the directory of its blob.
const char *blob_twin_name(char buffer[BLOB_PATH_SIZE], const struct entry *entry);
int blob_stat(const char *root, const struct kept *kept, const char *inside, struct statx *status);
// Opens the blob of a regular file for delta_read, in whatever form its store has it.
int blob_open(struct delta *delta, const char *root, const struct kept *kept);
// Whether the open file has the same bytes as the blob.
bool blob_has_bytes(const char *root, const struct kept *kept, int fd);

// Whether it is the bytes of a regular file, rather than the removed file itself.
bool blob_is_copy(const struct kept *kept);

// Call it with a blob from blob_find before its bytes go back. BLOB_DAMAGED: they are not the ones
// that were kept. It needs libxxhash, as do the next four.
int blob_verify(const struct blob *blob, const char *root, const struct kept *kept);
// The same for a blob from blob_open.
int blob_verify_version(struct delta *delta, const char *root, const struct kept *kept);
// The fingerprint of the file that the entry has kept, or 0.
uint64_t blob_fingerprint(const char *root, const struct kept *kept);
// The checksum that blob_verify goes by, once the journal has it. 0 unless the blob is a copy.
uint64_t blob_checksum(const char *root, const struct kept *kept);
// Notes in the journal that of any open version.
void blob_note_checksum(const char *root, struct blob_name name, struct delta *delta);

// Whether another file has the blob's type, mode, time and contents.
bool blob_equals(const struct blob *blob, int dirfd, const char *name, const struct statx *status);
// Whether the file of an entry that was opened for writing is still as it was then.
bool blob_is_idle(const char *root, const struct kept *kept);

// Removes the blob in any form from its store, which is open.
int blob_remove_in(int store, const struct kept *kept);
int blob_remove(const char *root, const struct kept *kept);
// Removes a file or a tree for good, read-only directories included. It follows no link and enters
// no other mount. What is already gone is no error.
int blob_destroy(int dirfd, const char *name);

#endif
