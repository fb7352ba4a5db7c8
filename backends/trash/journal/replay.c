// SPDX-License-Identifier: MIT
#include "backends/trash/journal/replay.h"

#include "backends/trash/journal/blob.h"
#include "common/array.h"
#include "common/map.h"

#include <stdlib.h>

// A verdict is a note that ends an entry's story, in one number: `by`, and below it the kind.
#define KIND_BITS 8
#define LARGEST_BY (UINT64_MAX >> KIND_BITS)

enum {
	NOTES_ARE_TANGLED = 1
};

struct gathering {
	struct operation *operation;
	char *free_space;   // in operation->strings
	struct map numbers; // from the ids of the first `numbered` entries
	size_t numbered;
};

struct streaming {
	const char *root;
	struct operation *operation;
	struct map verdicts; // from an entry's id
	size_t count;
	replay_visit *visit;
	void *context;
};

int replay_header(struct operation *operation, const struct header *header)
{
	size_t cwd_size = strlen(header->cwd) + 1, command_size = strlen(header->command) + 1;
	char *strings = realloc(operation->header_strings, cwd_size + command_size);

	if (!strings)
		return -1;
	operation->header_strings = strings;
	operation->header = *header;
	operation->header.cwd = memcpy(strings, header->cwd, cwd_size);
	operation->header.command = memcpy(strings + cwd_size, header->command, command_size);
	return 0;
}

static void check_idle(const char *root, struct kept *kept)
{
	if (kept->state == KEPT_PENDING && blob_is_idle(root, kept))
		kept->state = KEPT_IDLE;
}

static void hold_string(struct gathering *gathering, const char **string)
{
	size_t size = strlen(*string) + 1;

	*string = memcpy(gathering->free_space, *string, size);
	gathering->free_space += size;
}

static int gather_entry(struct gathering *gathering, const struct record *record)
{
	struct operation *operation = gathering->operation;
	struct kept *kept = ARRAY_PUSH(operation->entries, operation->count);

	if (!kept)
		return -1;
	*kept = (struct kept){ record->kind, KEPT_PENDING, record->entry, operation,
			       .number = operation->count };
	hold_string(gathering, &kept->entry.store);
	hold_string(gathering, &kept->entry.path);
	hold_string(gathering, &kept->entry.detail);
	return 0;
}

// An entry's place in an item is what follows the head's path in its own.
static bool can_head(const struct kept *head, const struct kept *kept)
{
	return head == kept || (text_starts_with(kept->entry.path, head->entry.path) &&
				kept->entry.path[strlen(head->entry.path)] == '/');
}

// Most journals have no notes, so entries are numbered only when one comes.
static int gather_note(struct gathering *gathering, struct record record)
{
	struct kept *entries = gathering->operation->entries;
	struct map *numbers = &gathering->numbers;
	uint64_t number, head;

	while (gathering->numbered < gathering->operation->count) {
		const struct kept *kept = &entries[gathering->numbered++];

		if (map_set(numbers, kept->entry.id, kept->number) < 0)
			return -1;
	}
	number = map_get(numbers, record.note.entry);
	if (record.kind == RECORD_GATHERED || record.kind == RECORD_EXPORTED)
		hold_string(gathering, &record.note.path);
	head = record.kind == RECORD_GATHERED ? map_get(numbers, record.note.by) : 0;
	if (number && (!head || can_head(&entries[head - 1], &entries[number - 1])))
		kept_apply_note(&entries[number - 1], &record, head);
	return 0;
}

static int gather(const struct record *record, void *context)
{
	struct gathering *gathering = context;

	if (record->kind == RECORD_OPERATION)
		return replay_header(gathering->operation, &record->header);
	if (record_is_entry(record->kind))
		return gather_entry(gathering, record);
	return record->kind == RECORD_SUMMARY ? 0 : gather_note(gathering, *record);
}

int replay_records(struct operation *operation, const struct reader *reader)
{
	// The strings are shorter than the journal, and pages that stay untouched cost nothing.
	struct gathering gathering = { operation, .free_space = malloc(reader->length + 1) };
	int result = -1;

	operation->strings = gathering.free_space;
	if (operation->strings)
		result = reader_each(reader, 0, READ_ALL, gather, &gathering);
	map_clear(&gathering.numbers);
	return result;
}

void replay_look(const char *root, struct operation *operation)
{
	// Backwards, because a head comes after what it holds. That an item was taken is never
	// written down, since an undo may yet bring it back.
	for (size_t i = operation->count; i-- > 0;) {
		struct kept *kept = &operation->entries[i];
		enum whereabouts found;

		kept->whereabouts = blob_locate(root, operation, kept);
		found = kept->head ? operation->entries[kept->head - 1].whereabouts : ITEM_AT_HAND;
		if (found == ITEM_AT_HAND || kept->state != KEPT_PENDING)
			continue;
		kept->entry.disk = 0;
		if (found == ITEM_TAKEN)
			kept->state = KEPT_PURGED;
	}
	for (size_t i = 0; i < operation->count; i++)
		check_idle(root, &operation->entries[i]);
}

int replay_whole(const char *root, struct operation *operation, const struct reader *reader)
{
	if (replay_records(operation, reader) < 0)
		return -1;
	replay_look(root, operation);
	return 0;
}

static int collect_verdict(const struct record *record, void *context)
{
	struct streaming *streaming = context;
	const struct note *note = &record->note;

	switch (record->kind) {
	case RECORD_OPERATION:
		return replay_header(streaming->operation, &record->header);
	case RECORD_SUMMARY:
	case RECORD_UNDOING:
		return 0;
	case RECORD_CANCEL:
	case RECORD_UNDONE:
	case RECORD_PURGED:
		if (note->by > LARGEST_BY || map_get(&streaming->verdicts, note->entry))
			return NOTES_ARE_TANGLED;
		return map_set(&streaming->verdicts, note->entry,
			       note->by << KIND_BITS | record->kind);
	default:
		return NOTES_ARE_TANGLED;
	}
}

static int stream_entry(const struct record *record, void *context)
{
	struct streaming *streaming = context;
	struct kept kept;
	uint64_t verdict;

	if (!record_is_entry(record->kind))
		return 0;
	kept = (struct kept){ record->kind, KEPT_PENDING, record->entry, streaming->operation,
			      .number = ++streaming->count };
	verdict = map_get(&streaming->verdicts, kept.entry.id);
	if (verdict)
		kept_apply_note(&kept,
				&(struct record){ (enum record_kind)(verdict % (1 << KIND_BITS)),
						  .note.by = verdict >> KIND_BITS },
				0);
	check_idle(streaming->root, &kept);
	return streaming->visit(&kept, streaming->context);
}

int replay_each(const char *root, struct operation *operation, const struct reader *reader,
		replay_visit *visit, void *context)
{
	struct streaming streaming = { root, operation, .visit = visit, .context = context };
	int result = reader_each(reader, 0, READ_NO_ENTRIES, collect_verdict, &streaming);
	bool tangled = result == NOTES_ARE_TANGLED;

	if (result == 0)
		result = reader_each(reader, 0, READ_ALL, stream_entry, &streaming);
	map_clear(&streaming.verdicts);
	if (tangled)
		result = replay_whole(root, operation, reader);
	for (size_t i = 0; i < operation->count && result == 0; i++)
		result = visit(&operation->entries[i], context);
	return result;
}
