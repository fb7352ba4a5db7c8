// SPDX-License-Identifier: MIT
// Records what a change left behind, so that an undo can tell whether a path has changed since.
// cli/run/settler.c decides when for a run's operations.
#ifndef BELAY_JOURNAL_SETTLE_H
#define BELAY_JOURNAL_SETTLE_H

#include "backends/trash/journal/kept.h"

#include <sys/stat.h>

// Records that wait to be appended in one write. Set `root`, zero the rest, and flush it at the
// end.
struct settle_batch {
	const char *root;
	uint64_t op;
	size_t length;
	char lines[16384];
};

// The paths at which an entry leaves something: two for an exchange. Returns how many.
size_t settle_paths(const struct record *record, const char *paths[2]);

// Whether a file is still as the entry describes it, as far as its status tells.
bool settle_is_as_before(const struct entry *entry, const struct statx *status);

// Looks at the path, but leaves the hash 0. Its mode, and all of `status`, is 0 if nothing is
// there.
struct settled settle_look(uint64_t entry, const char *path, struct statx *status);
// The files in a directory that came whole have no entries, so only their times tell what is
// changed there later. This waits, for a few milliseconds at most, until they would.
void settle_await_tick(const struct record *record, const struct settled *settled);
// Whether two looks found the same.
bool settle_is_same(const struct settled *a, const struct settled *b);
// Adds the hash, unless the file has changed since the look, is routine by the entry's flags, or
// would take more than *budget bytes. Lowers that by what it reads.
void settle_hash(struct settled *settled, const char *path, uint64_t flags, uint64_t *budget);
int settle_flush(struct settle_batch *batch);
int settle_write(struct settle_batch *batch, uint64_t op, const struct settled *settled);
// Notes the checksum of a blob that is a copy. Returns whether there was one.
bool settle_checksum(struct settle_batch *batch, const struct kept *kept);

// For an OVERWRITE, an APPEND or an ALTER whose call has returned: if it changed nothing, and no
// process has the file open for writing, notes that and removes the blob. Returns whether it did.
bool settle_unchanged(struct settle_batch *batch, uint64_t op, const struct record *record);

// Settles every entry of an operation that is complete, and gives its copies their checksums.
int settle_operation(const char *root, uint64_t op);

#endif
