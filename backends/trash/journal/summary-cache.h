// SPDX-License-Identifier: MIT
// Some entries change their state while their journal stays as it is: a file that was only opened
// may yet be written, and the desktop may take an item away. A summary that rests on such entries
// cannot go into the journal. It is cached beside the operation's blobs, with copies of those
// entries, and holds provided that they are still as they were.
#ifndef BELAY_JOURNAL_SUMMARY_CACHE_H
#define BELAY_JOURNAL_SUMMARY_CACHE_H

#include "backends/trash/journal/operation.h"

#include <stdio.h>

// Starts zeroed.
struct proviso {
	size_t count;    // of such entries
	uint64_t states; // a hash of what they were found to be
	FILE *records;
	char *bytes;
	size_t size;
};

// Takes each entry of the operation in turn, and passes over the others.
void proviso_add(struct proviso *proviso, const struct kept *kept);
// Caches the operation's summary. Failure costs only speed.
void proviso_save(struct proviso *proviso, const char *root, const struct operation *operation);
void proviso_clear(struct proviso *proviso);

// Sets the operation's summary, if one is cached and still holds.
bool proviso_recall(const char *root, struct operation *operation);

#endif
