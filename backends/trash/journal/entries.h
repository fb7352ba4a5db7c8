// SPDX-License-Identifier: MIT
// An operation's entries as operation_fold groups them, for listings: a million take 40 MiB, where
// the loaded operation would take ten times that.
#ifndef BELAY_JOURNAL_ENTRIES_H
#define BELAY_JOURNAL_ENTRIES_H

#include "backends/trash/journal/timeline.h"

struct entries {
	const struct operation *operation; // with its header and summary
	size_t count;

	struct timeline timeline;
	uint32_t *events;       // by an entry's number
	struct map group_index; // from the number of a top that holds anything, counted from 1
	struct entry_group *groups;
	size_t group_count;
};

// Fails as operation_load does. Close them even then.
int entries_open(struct entries *entries, const char *root, uint64_t op);
// The same without the grouping, and so only for entries_read.
int entries_open_ungrouped(struct entries *entries, const char *root, uint64_t op);
void entries_close(struct entries *entries);

// An entry, counted from 1, with no `top`. Its strings lie in `line`, if that is not NULL. A
// failure gives an empty one, and sets timeline.error.
struct kept entries_read(struct entries *entries, size_t number, struct line_buffer *line);
// Fills in an entry, counted from 1. Its `top` is itself, or else points to `top`, which is filled
// in too. Their strings last for the next three calls.
void entries_get(struct entries *entries, size_t number, struct kept *kept, struct kept *top);
// The number of its top, which costs no read.
size_t entries_top(const struct entries *entries, size_t number);

#endif
