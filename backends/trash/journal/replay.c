// SPDX-License-Identifier: MIT
#include "backends/trash/journal/replay.h"

#include "backends/trash/journal/blob.h"
#include "common/array.h"
#include "common/macros.h"
#include "common/map.h"
#include "common/path.h"

#include <stdlib.h>

enum {
	NOTES_ARE_TANGLED = 1
};

struct gathering {
	struct operation *operation;
	char *free_space;   // in operation->strings
	struct map numbers; // from the ids of the first `numbered` entries
	size_t numbered;
};

// A note that concerns one entry alone.
struct brief_note {
	uint64_t entry, by, inode;
	uint32_t offset, kind;
};

struct streaming {
	const char *root;
	struct operation *operation;
	struct brief_note *notes; // by entry, and then in the order written
	size_t note_count;
	size_t count;
	operation_visit *visit;
	void *context;
};

int replay_header(struct operation *operation, const struct header *header)
{
	struct header copy = *header;
	const char **fields[] = { &copy.cwd, &copy.command, &copy.project, &copy.step_command };
	size_t size = 0;
	char *strings;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		size += strlen(*fields[i]) + 1;
	strings = realloc(operation->header_strings, size);
	if (!strings)
		return -1;
	operation->header_strings = strings;
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		char *end = stpcpy(strings, *fields[i]);

		*fields[i] = strings;
		strings = end + 1;
	}
	operation->header = copy;
	return 0;
}

static bool is_about_operation(enum record_kind kind)
{
	return kind == RECORD_OPERATION || kind >= RECORD_SUMMARY;
}

static int take_in(struct operation *operation, const struct record *record)
{
	switch (record->kind) {
	case RECORD_OPERATION:
		operation->undoes.count = 0;
		return replay_header(operation, &record->header);
	case RECORD_MARK:
		free(operation->label);
		operation->label = strdup(record->mark.label);
		operation->is_turn = record->mark.is_turn;
		return operation->label ? 0 : -1;
	case RECORD_UNDOES:
		return ids_add(&operation->undoes, record->note.by);
	default:
		operation->finished |= record->kind == RECORD_FINISHED;
		return 0;
	}
}

// The kernel refuses it, but the supervisor never learns a call's result.
static bool moves_into_itself(const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	return kept_is_rename(kept) && !(entry->flags & ENTRY_REMOTE) && *entry->path &&
	       path_within(entry->detail, entry->path) && strcmp(entry->detail, entry->path) != 0;
}

static void check_outcome(const char *root, struct kept *kept)
{
	if (kept->state == KEPT_PENDING && moves_into_itself(kept))
		kept->state = KEPT_CANCELLED;
	// Until an entry is settled, only the disk can tell.
	if (kept->state == KEPT_PENDING && !kept->settled && blob_is_idle(root, kept))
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
	*kept = (struct kept){ record->kind,
			       KEPT_PENDING,
			       record->entry,
			       operation,
			       .number = operation->count,
			       .offset = record->offset };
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

	if (is_about_operation(record->kind))
		return take_in(gathering->operation, record);
	if (record_is_entry(record->kind))
		return gather_entry(gathering, record);
	return gather_note(gathering, *record);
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
		check_outcome(root, &operation->entries[i]);
}

int replay_whole(const char *root, struct operation *operation, const struct reader *reader)
{
	if (replay_records(operation, reader) < 0)
		return -1;
	replay_look(root, operation);
	return 0;
}

static int collect_note(const struct record *record, void *context)
{
	struct streaming *streaming = context;
	struct brief_note *note;

	if (is_about_operation(record->kind))
		return take_in(streaming->operation, record);
	if (record->kind == RECORD_TAKEN || record->kind == RECORD_UNDOING ||
	    record->kind == RECORD_GATHERED || record->kind == RECORD_EXPORTED ||
	    record->offset > UINT32_MAX)
		return NOTES_ARE_TANGLED;
	note = ARRAY_PUSH(streaming->notes, streaming->note_count);
	if (!note)
		return -1;
	*note = (struct brief_note){ record->note.entry, record->note.by, record->note.inode,
				     (uint32_t)record->offset, record->kind };
	return 0;
}

static int by_entry(const void *a, const void *b)
{
	const struct brief_note *left = a, *right = b;

	if (left->entry != right->entry)
		return left->entry < right->entry ? -1 : 1;
	return (left->offset > right->offset) - (left->offset < right->offset);
}

static void apply_notes(const struct streaming *streaming, struct kept *kept)
{
	const struct brief_note *notes = streaming->notes;
	size_t low = 0, high = streaming->note_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (notes[middle].entry < kept->entry.id)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < streaming->note_count && notes[low].entry == kept->entry.id; low++)
		kept_apply_note(kept,
				&(struct record){ notes[low].kind, .note.by = notes[low].by,
						  .note.inode = notes[low].inode,
						  .offset = notes[low].offset },
				0);
}

static int stream_entry(const struct record *record, void *context)
{
	struct streaming *streaming = context;
	struct kept kept;

	if (!record_is_entry(record->kind))
		return 0;
	kept = (struct kept){ record->kind,
			      KEPT_PENDING,
			      record->entry,
			      streaming->operation,
			      .number = ++streaming->count,
			      .offset = record->offset };
	apply_notes(streaming, &kept);
	check_outcome(streaming->root, &kept);
	return streaming->visit(&kept, streaming->context);
}

int replay_each(const char *root, struct operation *operation, const struct reader *reader,
		operation_visit *visit, void *context)
{
	struct streaming streaming = { root, operation, .visit = visit, .context = context };
	int result = reader_each(reader, 0, READ_NO_ENTRIES, collect_note, &streaming);
	bool tangled = result == NOTES_ARE_TANGLED;

	if (result == 0 && streaming.note_count > 0)
		qsort(streaming.notes, streaming.note_count, sizeof(*streaming.notes), by_entry);
	if (result == 0)
		result = reader_each(reader, 0, READ_ENTRIES, stream_entry, &streaming);
	free(streaming.notes);
	if (tangled)
		result = replay_whole(root, operation, reader);
	for (size_t i = 0; i < operation->count && result == 0; i++)
		result = visit(&operation->entries[i], context);
	return result;
}
