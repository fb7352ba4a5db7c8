// SPDX-License-Identifier: MIT
#include "backends/trash/gc/compact.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/keep/delta.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/openers.h"
#include "common/hash.h"
#include "common/macros.h"
#include "common/map.h"

#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define SAMPLE_SIZE 512

struct compaction {
	const char *root;
	const struct gc_plan *plan;
	int64_t since;
	struct map new_sizes;
	struct map latest; // from a path or a content key to a part's index, plus 1
	struct copy_space space;
	struct journal_space journal;
};

static struct blob_name name_of(const struct gc_plan *plan, const struct gc_part *part)
{
	return (struct blob_name){ plan->items[part->item].id, part->entry };
}

static bool is_candidate(const struct compaction *compaction, const struct gc_part *part)
{
	return part->plain && part->tier == TIER_WORK && part->reason == GC_KEEP &&
	       part->time >= compaction->since;
}

// Equal for equal content. The middle is sampled, since files of one kind often begin alike.
static uint64_t content_key(struct compaction *compaction, struct delta *delta, uint64_t seed)
{
	uint64_t size = delta->status.stx_size;
	ssize_t length = delta_read(delta, compaction->space.value, SAMPLE_SIZE,
				    size / 2 / SAMPLE_SIZE * SAMPLE_SIZE);

	return hash_bytes(hash_number(seed, size), compaction->space.value,
			  length > 0 ? (size_t)length : 0);
}

// Whether the plain blob is still the file that was examined, and nobody can write to it.
static bool is_at_rest(int store, struct blob_name name, const struct statx *examined)
{
	char path[BLOB_PATH_SIZE];
	struct statx status;

	return sys_stat(store, delta_path(path, name, ""), &status) == 0 &&
	       sys_same_inode(&status, examined) && status.stx_nlink == 1 &&
	       sys_nanoseconds(status.stx_ctime) == sys_nanoseconds(examined->stx_ctime) &&
	       !openers_forbid_link(store, path, &status);
}

static int share(const char *root, int store, struct blob_name name, const struct delta *base)
{
	int lock, result = -1;

	if (base->form != FORM_PLAIN)
		return 0;
	lock = catalog_lock_existing(root, LOCK_NB);
	if (lock >= 0 && is_at_rest(store, name, &base->status))
		result = delta_share(store, name);
	sys_close(lock);
	return result;
}

// The plain blob may be durable already, so what replaces it must be too.
static int sync_delta(int store, struct blob_name name)
{
	static const char *const suffixes[] = { BLOB_BASE, BLOB_BLOCKS, BLOB_DELTA };
	char path[BLOB_PATH_SIZE];

	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (sys_sync(store, delta_path(path, name, suffixes[i])) < 0)
			return -1;
	return sys_sync(store, store_blobs_path(path, name.op));
}

static bool drop_plain(const char *root, int store, struct blob_name name,
		       const struct delta *plain)
{
	int lock = sync_delta(store, name) < 0 ? -1 : catalog_lock_existing(root, LOCK_NB);
	char path[BLOB_PATH_SIZE];
	bool dropped = lock >= 0 && is_at_rest(store, name, &plain->status) &&
		       sys_unlink(store, delta_path(path, name, ""), 0) == 0;

	if (!dropped)
		delta_abandon(store, name);
	sys_close(lock);
	return dropped;
}

// From now on it comes back as a copy.
static void ensure_checksum(const struct compaction *compaction, const struct gc_part *part,
			    struct delta *delta)
{
	if (!part->is_copy && delta->form == FORM_PLAIN)
		blob_note_checksum(compaction->root, name_of(compaction->plan, part), delta);
}

static bool rebase(struct compaction *compaction, int store, const struct gc_part *part,
		   struct delta *plain, uint64_t key)
{
	uint64_t number = map_get(&compaction->latest, key);
	const struct gc_part *earlier = number ? &compaction->plan->parts[number - 1] : NULL;
	struct blob_name name = name_of(compaction->plan, part), base_name;
	int64_t stored = -1;
	struct delta base;

	if (!earlier)
		return false;
	base_name = name_of(compaction->plan, earlier);
	if (delta_open(&base, store, base_name) < 0)
		return false;
	if (delta_is_similar(&base, plain->base, plain->status.stx_size, &compaction->space) &&
	    store_claim(store) == 0 && share(compaction->root, store, base_name, &base) == 0) {
		ensure_checksum(compaction, earlier, &base);
		stored = delta_write(store, name, plain->base, base_name, &compaction->space);
	}
	delta_close(&base);
	if (stored < 0 || !drop_plain(compaction->root, store, name, plain))
		return false;
	ensure_checksum(compaction, part, plain);
	journal_note_delta(compaction->root, name.op, name.entry, plain->status.stx_blocks * 512,
			   (uint64_t)stored, &compaction->journal);
	return true;
}

static bool compact_part(struct compaction *compaction, size_t index)
{
	const struct gc_part *part = &compaction->plan->parts[index];
	const char *path = compaction->plan->stores[part->store].path;
	struct blob_name name = name_of(compaction->plan, part);
	uint64_t by_path = hash_number(part->path, part->store), by_content;
	int store = -1;
	struct delta delta;
	bool changed = false;

	if (map_get(&compaction->new_sizes, part->size))
		store = store_open(*path ? path : compaction->root);
	if (store >= 0 && delta_open(&delta, store, name) == 0) {
		by_content = content_key(compaction, &delta, hash_number(HASH_START, part->store));
		if (is_candidate(compaction, part) && delta.form == FORM_PLAIN &&
		    delta_suits(&delta.status)) {
			changed = rebase(compaction, store, part, &delta, by_path);
			if (!changed)
				changed = rebase(compaction, store, part, &delta, by_content);
		}
		map_set(&compaction->latest, by_content, index + 1);
		delta_close(&delta);
	}
	sys_close(store);
	map_set(&compaction->latest, by_path, index + 1);
	return changed;
}

bool gc_compact(const char *root, const struct gc_plan *plan, int64_t since)
{
	struct compaction *compaction = calloc(1, sizeof(*compaction));
	bool changed = false;

	if (!compaction)
		return false;
	compaction->root = root;
	compaction->plan = plan;
	compaction->since = since;
	for (size_t i = 0; i < plan->part_count; i++)
		if (is_candidate(compaction, &plan->parts[i]))
			map_set(&compaction->new_sizes, plan->parts[i].size, 1);
	for (size_t i = plan->count; i-- > 0 && compaction->new_sizes.count > 0;) {
		const struct gc_item *item = &plan->items[i];

		for (size_t j = item->first_part; j < item->first_part + item->part_count; j++)
			if (plan->parts[j].shareable && plan->parts[j].tier == TIER_WORK &&
			    !item->whole)
				changed |= compact_part(compaction, j);
	}
	map_clear(&compaction->new_sizes);
	map_clear(&compaction->latest);
	free(compaction);
	return changed;
}
