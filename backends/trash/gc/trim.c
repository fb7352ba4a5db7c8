// SPDX-License-Identifier: MIT
#include "backends/trash/gc/trim.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/keep/journal.h"
#include "common/map.h"
#include "common/walk.h"

#include <stdlib.h>
#include <unistd.h>

#define SIZE_CLASSES 64

struct trim {
	const char *root;
	const struct kept *tree;
	uint64_t wanted;
	uint64_t bytes_by_class[SIZE_CLASSES];
	int smallest_class;  // that is evicted
	uint64_t its_share;  // of `wanted`, which the larger ones leave
	uint64_t next_id;    // counts down from the tree's
	struct map used_ids; // of the operation
	struct note taken;
	char path[RECORD_PATH_SIZE];
	struct journal_space space;
};

// A file with other names frees nothing.
static uint64_t bytes_of(const struct statx *status)
{
	return S_ISREG(status->stx_mode) && status->stx_nlink == 1 ? status->stx_blocks * 512 : 0;
}

static int class_of_size(uint64_t bytes)
{
	return SIZE_CLASSES - 1 - __builtin_clzll(bytes);
}

static int count_file(const struct walk_entry *file, void *context)
{
	struct trim *trim = context;
	uint64_t bytes = bytes_of(&file->status);

	if (bytes > 0)
		trim->bytes_by_class[class_of_size(bytes)] += bytes;
	return WALK_ON;
}

// The entry says that the file was removed just before its tree.
static int record_eviction(struct trim *trim, const struct walk_entry *file)
{
	const struct statx *status = &file->status;
	struct record record = { RECORD_REMOVE, .entry = trim->tree->entry };
	struct entry *entry = &record.entry;
	struct text path = TEXT_OVER(trim->path);
	uint64_t op = trim->tree->operation->id;

	while (map_get(&trim->used_ids, trim->next_id))
		trim->next_id--;
	text_add(&path, entry->path);
	text_add(&path, file->path);
	entry->id = trim->next_id--;
	entry->flags &= ~(uint64_t)ENTRY_TREE;
	entry->mode = status->stx_mode;
	entry->inode = status->stx_ino;
	entry->files = entry->links = 1;
	entry->size = status->stx_size;
	entry->disk = 0;
	entry->mtime = sys_nanoseconds(status->stx_mtime);
	entry->path = trim->path;
	if (journal_add(trim->root, op, &record, &trim->space) < 0)
		return -1;
	record = (struct record){ RECORD_PURGED, .note = { entry->id, .by = 1 } };
	return journal_add(trim->root, op, &record, &trim->space);
}

static int evict_file(const struct walk_entry *file, void *context)
{
	struct trim *trim = context;
	uint64_t bytes = bytes_of(&file->status);
	bool recorded;

	if (bytes == 0 || class_of_size(bytes) < trim->smallest_class)
		return WALK_ON;
	if (class_of_size(bytes) == trim->smallest_class) {
		if (trim->its_share == 0)
			return WALK_ON;
		trim->its_share -= bytes < trim->its_share ? bytes : trim->its_share;
	}
	if (sys_access(file->dirfd, "", W_OK) < 0)
		return WALK_ON;
	// On a full disk the record needs the file's room.
	recorded = record_eviction(trim, file) == 0;
	if (sys_unlink(file->dirfd, file->name, 0) < 0)
		return -1;
	trim->taken.files++;
	trim->taken.size += file->status.stx_size;
	trim->taken.disk += bytes;
	return recorded ? WALK_ON : record_eviction(trim, file);
}

static void choose_smallest_class(struct trim *trim)
{
	trim->its_share = trim->wanted;
	for (int size = SIZE_CLASSES - 1; size > 0; size--) {
		trim->smallest_class = size;
		if (trim->bytes_by_class[size] >= trim->its_share)
			break;
		trim->its_share -= trim->bytes_by_class[size];
	}
}

void gc_trim_tree(const char *root, const struct kept *tree, uint64_t wanted)
{
	const struct operation *operation = tree->operation;
	struct trim *trim = calloc(1, sizeof(*trim));
	struct blob blob;

	if (!trim || blob_find(&blob, root, tree, "") < 0) {
		free(trim);
		return;
	}
	trim->root = root;
	trim->tree = tree;
	trim->wanted = wanted;
	trim->next_id = trim->taken.entry = tree->entry.id;
	for (size_t i = 0; i < operation->count; i++)
		map_set(&trim->used_ids, operation->entries[i].entry.id, 1);
	walk(blob.dirfd, blob.name, &(struct walker){ .enter = count_file, .context = trim });
	choose_smallest_class(trim);
	walk(blob.dirfd, blob.name, &(struct walker){ .enter = evict_file, .context = trim });
	blob_close(&blob);
	if (trim->taken.files > 0)
		journal_add(root, operation->id,
			    &(struct record){ RECORD_TAKEN, .note = trim->taken }, &trim->space);
	map_clear(&trim->used_ids);
	free(trim);
}
