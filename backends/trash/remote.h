// SPDX-License-Identifier: MIT
// Remote files in the trash. Their entries have a URL for a path, and their blobs lie in the home
// store. Threads may share an author.
#ifndef BELAY_TRASH_REMOTE_H
#define BELAY_TRASH_REMOTE_H

#include "backends/trash/journal/operation.h"
#include "backends/trash/keep/journal.h"

// Zeroed, it stands for nothing.
struct remote_receipt {
	uint64_t op;
	uint64_t entry;
};

// What an entry has for an inode. 0 if there is no etag.
uint64_t remote_version(const char *etag);

int remote_record(struct author *author, const struct record *record,
		  struct remote_receipt *receipt);
// Returns an empty file for the entry's bytes, which count as kept once they are finished.
int remote_begin_blob(const struct author *author, const struct remote_receipt *receipt);
int remote_finish_blob(const struct author *author, const struct remote_receipt *receipt, int fd);
// Removes it, finished or not.
void remote_drop_blob(const struct author *author, const struct remote_receipt *receipt);
// Makes the author's records and finished blobs outlast a power cut, as the remote change will.
int remote_sync(const struct author *author);
// The change was not made after all. Zeroes the receipt.
void remote_cancel(const struct author *author, struct remote_receipt *receipt);

// Notes what a write has left on the server, by which undo tells a later change.
int remote_settle(const struct author *author, const struct remote_receipt *receipt,
		  const struct settled *after);
// Appends an operation's such notes to an array, as ARRAY_PUSH does.
int remote_read_settled(const char *root, uint64_t op, struct settled **items, size_t *count);
// Notes that the author has undone, redone or superseded an entry. Its blob stays either way.
int remote_mark(const struct author *author, const struct kept *kept, enum record_kind kind);
// Notes in the author's own journal which operations it has worked on.
int remote_finish_undo(const struct author *author, struct operation *const subjects[],
		       size_t count);

#endif
