// SPDX-License-Identifier: MIT
// The cache has the form of a journal, and ends with the summary. That one's first field is a hash
// of all that it rests on, so a file that is torn, or has had two writers at once, is never used.
#include "backends/trash/journal/summary-cache.h"

#include "backends/trash/journal/replay.h"
#include "backends/trash/journal/summary.h"
#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/path.h"

#include <stdlib.h>

// Looking at the entries soon costs as much as reading the journal.
#define MOST_ENTRIES 1000

static const char *cache_path(char buffer[PATH_MAX], const char *root, uint64_t op)
{
	struct text path = text_over(buffer, PATH_MAX);
	char blobs[BLOB_PATH_SIZE];

	text_add(&path, root);
	path_add(&path, store_blobs_path(blobs, op));
	path_add(&path, ".summary");
	return buffer;
}

static bool may_change(const struct kept *kept)
{
	return kept->state == KEPT_IDLE || kept->item;
}

static uint64_t add_state(uint64_t states, const struct kept *kept)
{
	return hash_number(hash_number(states, kept->entry.id), kept->whereabouts);
}

// A record that is lost here leaves a cache that does not hold.
static void write_record(struct proviso *proviso, const struct record *record)
{
	char *buffer = malloc(RECORD_LINE_SIZE);

	if (!proviso->records)
		proviso->records = open_memstream(&proviso->bytes, &proviso->size);
	if (buffer && proviso->records) {
		struct text line = text_over(buffer, RECORD_LINE_SIZE);

		record_encode(record, &line);
		fputs(buffer, proviso->records);
	}
	free(buffer);
}

void proviso_add(struct proviso *proviso, const struct kept *kept)
{
	struct record copy = { kept->kind, .entry = kept->entry };
	struct note gathered = { kept->entry.id, kept->entry.id, .path = kept->item_store };
	struct note exported = { kept->entry.id, .inode = kept->can, .path = kept->item };

	if (!may_change(kept) || ++proviso->count > MOST_ENTRIES)
		return;
	proviso->states = add_state(proviso->states, kept);
	// The desktop knows an item by its number, which takes a field that no look needs.
	copy.entry.files = kept->number;
	write_record(proviso, &copy);
	if (kept->item_store)
		write_record(proviso, &(struct record){ RECORD_GATHERED, .note = gathered });
	if (kept->item)
		write_record(proviso, &(struct record){ RECORD_EXPORTED, .note = exported });
}

void proviso_save(struct proviso *proviso, const char *root, const struct operation *operation)
{
	struct record last = { RECORD_SUMMARY, .summary = operation->summary };
	char path[PATH_MAX];
	int home, fd;

	if (proviso->count > MOST_ENTRIES || operation->untidy)
		return;
	last.summary.covers = hash_number(proviso->states, operation->length);
	write_record(proviso, &last);
	if (!proviso->records || fflush(proviso->records) != 0)
		return;
	home = store_open(root);
	store_make_blobs(home, operation->id);
	sys_close(home);
	fd = sys_open(AT_FDCWD, cache_path(path, root, operation->id),
		      O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
	SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	sys_write_all(fd, proviso->bytes, proviso->size);
	sys_close(fd);
}

void proviso_clear(struct proviso *proviso)
{
	if (proviso->records)
		fclose(proviso->records);
	free(proviso->bytes);
	*proviso = (struct proviso){ 0 };
}

static bool recall(const char *root, struct operation *operation, const struct reader *reader)
{
	struct operation copies = { .id = operation->id };
	bool holds = replay_records(&copies, reader) == 0, has_idle = false;
	uint64_t states = 0;

	for (size_t i = 0; i < copies.count; i++)
		copies.entries[i].number = copies.entries[i].entry.files;
	replay_look(root, &copies);
	holds &= !copies.untidy;
	for (size_t i = 0; i < copies.count; i++) {
		holds &= may_change(&copies.entries[i]);
		has_idle |= copies.entries[i].state == KEPT_IDLE;
		states = add_state(states, &copies.entries[i]);
	}
	operation_clear(&copies);
	if (!holds || !summary_recall(operation, reader, hash_number(states, operation->length)))
		return false;
	operation->has_idle = has_idle;
	return true;
}

bool proviso_recall(const char *root, struct operation *operation)
{
	char path[PATH_MAX];
	struct reader reader;
	bool recalled;

	if (reader_open(&reader, cache_path(path, root, operation->id)) < 0)
		return false;
	recalled = recall(root, operation, &reader);
	reader_close(&reader);
	return recalled;
}
