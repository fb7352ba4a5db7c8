// SPDX-License-Identifier: MIT
// Stores later versions of a large file as their changed blocks. A version has one of three forms:
//
//   ENTRY          a plain file, which an undo may rename into place
//   ENTRY.shared   a whole file that other versions rest on, and that must therefore be copied out
//   ENTRY.delta    a list of the extents that lie in ENTRY.blocks; all else is in ENTRY.base
//
// ENTRY.base and ENTRY.blocks are hard links that a family of versions shares. The first never
// changes and the second is only appended to, so any version can be removed without regard to the
// others. A delta is made by comparing bytes, so a poor choice of base costs only room.
#ifndef BELAY_DELTA_H
#define BELAY_DELTA_H

#include "backends/trash/keep/store.h"
#include "common/copy.h"

#define DELTA_MIN_SIZE ((uint64_t)256 * 1024)

// With an `op` of 0 it is a copy in the store's directory "held", which no entry names yet. `entry`
// then has a process id in its upper half, and a number in its lower.
#define HELD_DIRECTORY "held"
struct blob_name {
	uint64_t op;
	uint64_t entry;
};

enum delta_form {
	FORM_PLAIN,
	FORM_SHARED,
	FORM_DELTA,
};

struct delta_extent {
	uint64_t offset;
	uint64_t length;
	uint64_t source; // the offset in ENTRY.blocks
};

// A stretch of a version that lies in one file.
struct delta_piece {
	int fd;
	uint64_t source;
	uint64_t length;
};

// A version that is open for reading.
struct delta {
	enum delta_form form;
	struct statx status; // with the version's own size
	int carrier;         // the file that has its metadata: the list, or else the base
	int base;
	int blocks;
	uint64_t extent_count;
	uint64_t next_extent;
	struct delta_extent extent; // the last one read
};

const char *delta_path(char buffer[BLOB_PATH_SIZE], struct blob_name name, const char *suffix);

// Opens a regular file's blob in any form. EBADMSG: its list of extents is damaged.
int delta_open(struct delta *delta, int store, struct blob_name name);
void delta_close(struct delta *delta);
// Finds where the bytes from `offset` on lie; past the last extent, the piece has no end. Offsets
// must ascend, or begin again at 0.
int delta_locate(struct delta *delta, uint64_t offset, struct delta_piece *piece);
// As pread, with offsets likewise. It may stop short before the end.
ssize_t delta_read(struct delta *delta, void *bytes, size_t size, uint64_t offset);
// Whether the open file has the version's bytes.
bool delta_has_bytes(struct delta *delta, int file, struct copy_space *space);
// Gives the file `to`, which is open for reading and writing, the version's bytes and metadata. It
// writes only the blocks that differ.
int delta_patch(struct delta *delta, int to, struct copy_space *space);
// Fills the empty file `to` with the version's bytes and metadata.
int delta_extract(struct delta *delta, int to, struct copy_space *space);

// Whether a file is large enough for deltas, and not mostly holes.
bool delta_suits(const struct statx *file);
// Whether a sample of the file's blocks shows that a delta against this version would pay.
bool delta_is_similar(struct delta *delta, int file, uint64_t size, struct copy_space *space);
// Turns a plain blob into a shared one. The caller holds catalog_lock.
int delta_share(int store, struct blob_name name);
// Stores `file` as the delta `name`, against an `earlier` version that is not plain. Returns
// the bytes that this has added to the store.
int64_t delta_write(int store, struct blob_name name, int file, struct blob_name earlier,
		    struct copy_space *space);
// Both keep errno. The first takes back delta_write; the second also removes a shared blob.
void delta_abandon(int store, struct blob_name name);
void delta_remove(int store, struct blob_name name);

// For the keep path: delta_write against one of the file's recent copies. Fails, leaving
// nothing, if there is none or a copy would be as cheap. `inode` is that of the file, or of the one
// that it is a copy of. If the file is surely as it was at the last call, no byte is compared.
int64_t delta_keep(const char *root, int store, struct blob_name name, uint64_t inode, int dirfd,
		   const char *file, struct copy_space *space);
// Gives a delta from delta_keep another name.
int delta_rename(int store, struct blob_name from, struct blob_name to, uint64_t inode);
// Offers a whole copy of the file as a base to later calls of delta_keep.
void delta_note_copy(int store, struct blob_name name, uint64_t inode, const struct statx *file);

#endif
