// SPDX-License-Identifier: MIT
// The entries of many operations, in the order in which they happened. An event holds only where
// its entry lies, so that a million fit in memory; the entry is read again when it is needed.
// Events are numbered from 1, and 0 stands for none.
#ifndef BELAY_JOURNAL_TIMELINE_H
#define BELAY_JOURNAL_TIMELINE_H

#include "backends/trash/journal/operation.h"
#include "backends/trash/journal/reader.h"
#include "common/map.h"

#define TIMELINE_LINES 8
#define TIMELINE_BLOCKS 64

enum event_flags {
	EVENT_IN_SPAN = 1 << 0,
	EVENT_STANDS = 1 << 1,    // it has not been undone
	EVENT_SECOND = 1 << 2,    // an exchange is two events; this one has path and detail swapped
	EVENT_REDUNDANT = 1 << 3, // never made, or an earlier one holds the bytes to go back to
	EVENT_ARRIVES = 1 << 4,   // outside the span: its node is at the destination of a move
	EVENT_REDONE = 1 << 5,
	EVENT_UNDONE_IN_PART = 1 << 6, // a tree that an undo has taken something out of
};

struct event {
	union {
		uint64_t order; // until timeline_sort
		struct {        // then these, for net.c: what it changed, and in which directory
			uint32_t node, parent;
		};
	};
	uint32_t source, number;
	uint32_t offset, settled; // of its entry and of that one's `settled` note, in the journal
	uint8_t kind, state, flags;
};

struct timeline_source {
	struct operation *operation;
	struct reader reader; // open only if it holds the journal in memory
};

// A stretch of a long journal, in memory.
struct timeline_block {
	size_t source;
	uint64_t start;
	struct reader reader;
};

// Starts zeroed, but for the root.
struct timeline {
	const char *root;
	bool takes_all; // entries that changed nothing too
	struct event *events;
	size_t count; // with the unused first one
	struct timeline_source *sources;
	size_t source_count;
	int error; // an errno, once a read has failed

	struct map epochs;       // from a boot to the time at which its uptime was 0
	struct map undone_moves; // see timeline_move_undone_by
	size_t cached;           // bytes of journals in memory
	struct reader reader;
	size_t reader_source; // counted from 1
	struct timeline_block blocks[TIMELINE_BLOCKS];
	struct line_buffer lines[TIMELINE_LINES];
	size_t next_line;
	// The record in the newest of those lines, since one is often asked for twice.
	struct record last;
	size_t last_source; // counted from 1
};

// Adds the entries of an operation that changed something. `in_span` says which belong to the span.
typedef bool timeline_filter(const struct kept *kept, const void *context);
int timeline_add(struct timeline *timeline, uint64_t op, timeline_filter *in_span,
		 const void *context);
// The same for a journal that is open. Takes the reader over.
int timeline_add_open(struct timeline *timeline, uint64_t op, struct reader reader,
		      timeline_filter *in_span, const void *context);
void timeline_sort(struct timeline *timeline);
void timeline_clear(struct timeline *timeline);

const struct operation *timeline_operation(const struct timeline *timeline, uint32_t event);
// The undo that has reversed a program's move of a directory. 0 for any other event.
uint64_t timeline_move_undone_by(const struct timeline *timeline, uint32_t event);
// The strings last for TIMELINE_LINES reads. A failure gives an empty entry, and sets `error`.
struct kept timeline_read(struct timeline *timeline, uint32_t event);
// The same, but the strings lie in `line`.
struct kept timeline_read_into(struct timeline *timeline, uint32_t event, struct line_buffer *line);
// What the event left at its path. False if that is not known, or was only looked at after the
// event `next`, which may be 0.
bool timeline_read_settled(struct timeline *timeline, uint32_t event, uint32_t next,
			   struct settled *settled);

#endif
