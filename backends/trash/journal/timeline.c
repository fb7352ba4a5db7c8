// SPDX-License-Identifier: MIT
#include "backends/trash/journal/timeline.h"

#include "common/array.h"
#include "common/hash.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

// Short journals stay in memory up to this total, which spares opening each again for every pass.
#define MOST_CACHED ((size_t)24 << 20)

// A block reaches into the next one, so that it holds its last line whole.
#define BLOCK_STEP 16384
#define BLOCK_SIZE (BLOCK_STEP + 2048)

struct loading {
	struct timeline *timeline;
	timeline_filter *in_span;
	const void *context;
};

// Uptime orders the entries of one boot, whatever was done to the clock. Format 1 names no boot,
// and there only a run is sure to lie within one.
static int order_of(struct timeline *timeline, const struct kept *kept, uint64_t *order)
{
	const struct header *header = &kept->operation->header;
	uint64_t boot = header->boot, epoch;

	if (!boot)
		boot = header->depth == 0 ? header->run : kept->operation->id;
	epoch = map_get(&timeline->epochs, boot);
	if (!epoch) {
		epoch = (uint64_t)kept->entry.time - kept->entry.id;
		if (map_set(&timeline->epochs, boot, epoch) < 0)
			return -1;
	}
	*order = epoch + kept->entry.id;
	return 0;
}

static int push(struct timeline *timeline, struct event event)
{
	struct event *slot;

	if (timeline->count == 0 && !ARRAY_PUSH(timeline->events, timeline->count))
		return -1;
	slot = ARRAY_PUSH(timeline->events, timeline->count);
	if (!slot)
		return -1;
	*slot = event;
	return 0;
}

static uint64_t event_key(const struct event *event)
{
	return (uint64_t)event->source << 32 | event->number;
}

static int add_event(const struct kept *kept, void *context)
{
	const struct loading *loading = context;
	struct timeline *timeline = loading->timeline;
	struct event event = { .source = (uint32_t)timeline->source_count,
			       .number = (uint32_t)kept->number,
			       .offset = (uint32_t)kept->offset,
			       .settled = (uint32_t)kept->settled,
			       .kind = (uint8_t)kept->kind,
			       .state = (uint8_t)kept->state };

	if (!timeline->takes_all && (!kept_is_change(kept) || !*kept->entry.path))
		return 0;
	if (kept_stands(kept))
		event.flags |= EVENT_STANDS;
	if (kept->redone_by)
		event.flags |= EVENT_REDONE;
	if (kept->undone_by && kept_stands(kept))
		event.flags |= EVENT_UNDONE_IN_PART;
	if (kept->undone_by && kept->kind == RECORD_MOVE && S_ISDIR(kept->entry.mode) &&
	    kept->operation->header.depth == 0 &&
	    map_set(&timeline->undone_moves, event_key(&event), kept->undone_by) < 0)
		return -1;
	if (loading->in_span && loading->in_span(kept, loading->context))
		event.flags |= EVENT_IN_SPAN;
	if (order_of(timeline, kept, &event.order) < 0 || push(timeline, event) < 0)
		return -1;
	event.flags |= EVENT_SECOND;
	return kept->kind == RECORD_EXCHANGE ? push(timeline, event) : 0;
}

int timeline_add(struct timeline *timeline, uint64_t op, timeline_filter *in_span,
		 const void *context)
{
	struct reader reader;

	if (reader_open_journal(&reader, timeline->root, op) < 0)
		return -1;
	return timeline_add_open(timeline, op, reader, in_span, context);
}

int timeline_add_open(struct timeline *timeline, uint64_t op, struct reader reader,
		      timeline_filter *in_span, const void *context)
{
	struct loading loading = { timeline, in_span, context };
	struct timeline_source *source = NULL;
	struct operation *operation = NULL;
	size_t count = timeline->count;

	errno = EFBIG;
	if (reader.length <= UINT32_MAX)
		operation = operation_scan(timeline->root, op, &reader, add_event, &loading);
	if (operation)
		source = ARRAY_PUSH(timeline->sources, timeline->source_count);
	if (!source) {
		timeline->count = count;
		operation_free(operation);
		reader_close(&reader);
		return -1;
	}
	source->operation = operation;
	if (reader.bytes && timeline->cached < MOST_CACHED) {
		source->reader = reader;
		timeline->cached += reader.length;
	} else {
		reader_close(&reader);
	}
	return 0;
}

static int earlier_first(const void *a, const void *b)
{
	const struct event *left = a, *right = b;

	if (left->order != right->order)
		return left->order < right->order ? -1 : 1;
	if (left->source != right->source)
		return left->source < right->source ? -1 : 1;
	return (left->flags & EVENT_SECOND) - (right->flags & EVENT_SECOND);
}

void timeline_sort(struct timeline *timeline)
{
	size_t sorted = 2;

	// One long journal is in order already, and qsort would take as much memory again.
	while (sorted < timeline->count &&
	       earlier_first(&timeline->events[sorted - 1], &timeline->events[sorted]) <= 0)
		sorted++;
	if (sorted < timeline->count)
		qsort(timeline->events + 1, timeline->count - 1, sizeof(struct event),
		      earlier_first);
	for (size_t i = 1; i < timeline->count; i++)
		timeline->events[i].order = 0;
}

void timeline_clear(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->source_count; i++) {
		operation_free(timeline->sources[i].operation);
		if (timeline->sources[i].reader.bytes)
			reader_close(&timeline->sources[i].reader);
	}
	if (timeline->reader_source)
		reader_close(&timeline->reader);
	for (size_t i = 0; i < TIMELINE_LINES; i++)
		free(timeline->lines[i].bytes);
	for (size_t i = 0; i < TIMELINE_BLOCKS; i++)
		free(timeline->blocks[i].reader.bytes);
	free(timeline->sources);
	free(timeline->events);
	map_clear(&timeline->epochs);
	map_clear(&timeline->undone_moves);
	*timeline = (struct timeline){ .root = timeline->root };
}

const struct operation *timeline_operation(const struct timeline *timeline, uint32_t event)
{
	return timeline->sources[timeline->events[event].source].operation;
}

uint64_t timeline_move_undone_by(const struct timeline *timeline, uint32_t event)
{
	return map_get(&timeline->undone_moves, event_key(&timeline->events[event]));
}

static const struct reader *open_source(struct timeline *timeline, size_t source)
{
	if (timeline->reader_source == source + 1)
		return &timeline->reader;
	if (timeline->reader_source)
		reader_close(&timeline->reader);
	timeline->reader_source = 0;
	if (reader_open_journal(&timeline->reader, timeline->root,
				timeline->sources[source].operation->id) < 0)
		return NULL;
	timeline->reader_source = source + 1;
	return &timeline->reader;
}

// Entries are mostly read in their order or in the reverse, but by turns with their notes and with
// those of other journals. NULL unless the block holds the whole line at that offset.
static const struct timeline_block *find_block(struct timeline *timeline, size_t source,
					       uint64_t offset)
{
	uint64_t within = offset % BLOCK_STEP, start = offset - within;
	struct timeline_block *block =
		&timeline->blocks[(start / BLOCK_STEP + 23 * source) % TIMELINE_BLOCKS];
	struct reader *memory = &block->reader;

	if (memory->length == 0 || block->source != source || block->start != start) {
		const struct reader *file = open_source(timeline, source);
		char *bytes = memory->bytes ? memory->bytes : malloc(BLOCK_SIZE);
		ssize_t got = file && bytes ? pread(file->fd, bytes, BLOCK_SIZE, (off_t)start) : 0;

		*block = (struct timeline_block){
			source, start, { .length = got > 0 ? (uint64_t)got : 0, .bytes = bytes }
		};
	}
	if (within < memory->length &&
	    memchr(memory->bytes + within, '\n', memory->length - within))
		return block;
	return NULL;
}

static bool read_into(struct timeline *timeline, size_t source, uint64_t offset,
		      struct line_buffer *line, struct record *record)
{
	const struct reader *reader = &timeline->sources[source].reader;

	if (!reader->bytes) {
		const struct timeline_block *block = find_block(timeline, source, offset);

		reader = block ? &block->reader : open_source(timeline, source);
		offset -= block ? block->start : 0;
	}
	if (reader && reader_read(reader, offset, line, record) == 0)
		return true;
	timeline->error = errno;
	return false;
}

// Without a `line` it takes the next of the timeline's own.
static bool read_record(struct timeline *timeline, size_t source, uint64_t offset,
			struct line_buffer *line, struct record *record)
{
	if (line)
		return read_into(timeline, source, offset, line, record);
	if (timeline->last_source != source + 1 || timeline->last.offset != offset) {
		timeline->last_source = 0;
		line = &timeline->lines[timeline->next_line++ % TIMELINE_LINES];
		if (!read_into(timeline, source, offset, line, &timeline->last))
			return false;
		timeline->last_source = source + 1;
		timeline->last.offset = offset;
	}
	*record = timeline->last;
	return true;
}

struct kept timeline_read_into(struct timeline *timeline, uint32_t number, struct line_buffer *line)
{
	const struct event *event = &timeline->events[number];
	const struct operation *operation = timeline_operation(timeline, number);
	struct kept kept = { event->kind,
			     event->state,
			     { .store = "", .path = "", .detail = "" },
			     operation,
			     .number = event->number };
	struct record record;

	if (operation->entries)
		kept = operation->entries[event->number - 1];
	else if (read_record(timeline, event->source, event->offset, line, &record))
		kept.entry = record.entry;
	if (event->flags & EVENT_SECOND) {
		const char *path = kept.entry.path;

		kept.entry.path = kept.entry.detail;
		kept.entry.detail = path;
	}
	return kept;
}

struct kept timeline_read(struct timeline *timeline, uint32_t number)
{
	return timeline_read_into(timeline, number, NULL);
}

bool timeline_read_settled(struct timeline *timeline, uint32_t number, uint32_t next,
			   struct settled *settled)
{
	const struct event *event = &timeline->events[number];
	struct record record;

	// An exchange has a note for each of its paths, and they cannot be told apart.
	if (!event->settled || event->kind == RECORD_EXCHANGE ||
	    !read_record(timeline, event->source, event->settled, NULL, &record))
		return false;
	*settled = record.settled;
	return !next ||
	       timeline_operation(timeline, next)->header.boot !=
		       timeline_operation(timeline, number)->header.boot ||
	       settled->at < timeline_read(timeline, next).entry.id;
}
