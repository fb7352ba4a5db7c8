// SPDX-License-Identifier: MIT
// A copy's checksum is the XXH3 of its bytes, in a note of its journal. A removed file is kept by
// a link and gets one only if gc stores it as a delta: hashing them all would mean reading all that
// is ever removed.
#include "backends/trash/journal/blob.h"

#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/journal/reader.h"
#include "backends/trash/keep/journal.h"
#include "common/hash.h"
#include "common/map.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#define MOST_HASHED_HOLES ((uint64_t)1 << 30)
// In place of a checksum, which is always odd.
#define REPLACED 2
#define BUFFER_SIZE ((size_t)128 * 1024)

// The notes that have been read so far. An undo asks for many entries of a journal to which it is
// appending, so each journal is read on from where it last ended.
static struct {
	pthread_mutex_t mutex;
	struct map lengths;   // by operation
	struct map checksums; // by key_of
} notes = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static uint64_t key_of(uint64_t op, uint64_t entry)
{
	return hash_number(hash_number(HASH_START, op), entry);
}

static int take_note(const struct record *record, void *op)
{
	uint64_t key = key_of(*(const uint64_t *)op, record->note.entry);

	if (record->kind == RECORD_CHECKSUM)
		return map_set(&notes.checksums, key, record->note.by);
	// A redo may have put another file in the blob's place.
	return record->kind == RECORD_REDONE ? map_set(&notes.checksums, key, REPLACED) : 0;
}

static uint64_t recorded_checksum(const char *root, uint64_t op, uint64_t entry)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	struct reader reader;
	uint64_t checksum;

	journal_path(&path, root, op);
	if (reader_open(&reader, buffer) < 0)
		return 0;
	pthread_mutex_lock(&notes.mutex);
	if (reader_each(&reader, map_get(&notes.lengths, op), READ_NO_ENTRIES, take_note, &op) == 0)
		map_set(&notes.lengths, op, reader.length);
	checksum = map_get(&notes.checksums, key_of(op, entry));
	pthread_mutex_unlock(&notes.mutex);
	reader_close(&reader);
	return checksum;
}

// Returns 0 only for a failure.
static uint64_t hash_version(struct delta *delta)
{
	XXH3_state_t *state = XXH3_createState();
	size_t size = MIN(BUFFER_SIZE, delta->status.stx_size + 1);
	char *buffer = malloc(size);
	uint64_t offset = 0, hash = 0;
	ssize_t length = -1;

	if (state && buffer && XXH3_64bits_reset(state) == XXH_OK) {
		while ((length = delta_read(delta, buffer, size, offset)) > 0) {
			XXH3_64bits_update(state, buffer, (size_t)length);
			offset += (uint64_t)length;
		}
	}
	if (length == 0)
		hash = XXH3_64bits_digest(state) | 1;
	XXH3_freeState(state);
	free(buffer);
	return hash;
}

// Reading the holes of a sparse file could take hours.
static uint64_t hash_unless_sparse(struct delta *delta)
{
	if (delta->form != FORM_DELTA &&
	    delta->status.stx_size >= MOST_HASHED_HOLES + delta->status.stx_blocks * 512)
		return 0;
	return hash_version(delta);
}

void blob_note_checksum(const char *root, struct blob_name name, struct delta *delta)
{
	struct record note = { RECORD_CHECKSUM, .note = { name.entry, hash_unless_sparse(delta) } };
	struct journal_space *space = note.note.by ? malloc(sizeof(*space)) : NULL;

	if (space)
		journal_add(root, name.op, &note, space);
	free(space);
}

uint64_t blob_fingerprint(const char *root, const struct kept *kept)
{
	struct blob blob;
	uint64_t hash;

	if (!kept_is_content(kept) || blob_find(&blob, root, kept, "") < 0)
		return 0;
	hash = fingerprint_file(blob.dirfd, blob.name, kept->entry.path);
	blob_close(&blob);
	return hash;
}

uint64_t blob_checksum(const char *root, const struct kept *kept)
{
	struct delta delta;
	uint64_t checksum;

	if (!blob_is_copy(kept) || kept->entry.size == 0 || blob_open(&delta, root, kept) < 0)
		return 0;
	checksum = hash_unless_sparse(&delta);
	delta_close(&delta);
	return checksum;
}

// A removed file with other names is kept by a link only where a copy was out of the question.
static bool changed_by_other_name(const struct blob *blob, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	return kept->kind == RECORD_REMOVE && S_ISREG(entry->mode) && entry->links > 1 &&
	       (blob->status.stx_size != entry->size ||
		sys_nanoseconds(blob->status.stx_mtime) != entry->mtime);
}

static int check_hash(struct delta *delta, uint64_t expected)
{
	uint64_t actual = hash_version(delta);

	if (actual && actual != expected)
		errno = BLOB_DAMAGED;
	return actual == expected ? 0 : -1;
}

int blob_verify(const struct blob *blob, const char *root, const struct kept *kept)
{
	struct delta delta = { .status = blob->status, .blocks = -1 };
	bool has_changed = !blob_is_copy(kept) && changed_by_other_name(blob, kept);
	uint64_t expected;
	int result;

	if (!blob_is_copy(kept) && !blob->extracted && !has_changed)
		return 0;
	expected = recorded_checksum(root, kept->operation->id, kept->entry.id);
	if (expected == REPLACED)
		return 0;
	errno = BLOB_DAMAGED;
	// A power cut that comes before the checksum leaves a copy short.
	if (!expected)
		return has_changed || blob->status.stx_size < kept->entry.size ? -1 : 0;
	delta.base = delta.carrier = copy_open_source(blob->dirfd, blob->name, &blob->status);
	result = delta.base < 0 ? -1 : check_hash(&delta, expected);
	delta_close(&delta);
	return result;
}

int blob_verify_version(struct delta *delta, const char *root, const struct kept *kept)
{
	uint64_t expected = recorded_checksum(root, kept->operation->id, kept->entry.id);

	return !expected || expected == REPLACED ? 0 : check_hash(delta, expected);
}
