// SPDX-License-Identifier: MIT
// A journal is renamed before its blobs go, so that no listing shows half an operation and its
// process, if it still lives, begins another.
#include "backends/trash/gc/evict.h"

#include "backends/trash/desktop/item.h"
#include "backends/trash/gc/log.h"
#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/journal/index.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"
#include "common/path.h"

#include <stdlib.h>
#include <unistd.h>

// From an entry to its blob, on a busy machine.
#define KEEPING_TIME (2 * NS_PER_SECOND)

// A store on a volume may serve several trashes of one user, so only named blobs go.
static int destroy_blobs(struct blob_cache *stores, const char *root, const struct kept *kept)
{
	int store = blob_cached_store(stores, root, &kept->entry);

	if (store < 0)
		return errno == ENOENT || !kept_may_have_blob(kept) ? 0 : -1;
	return blob_remove_in(store, kept);
}

// If it is empty, in the store that was used last.
static void remove_blobs_directory(const struct blob_cache *stores, uint64_t op)
{
	char path[BLOB_PATH_SIZE];

	if (stores->store_key)
		sys_unlink(stores->store, store_blobs_path(path, op), AT_REMOVEDIR);
}

static int destroy_all(const struct eviction *eviction)
{
	const struct operation *operation = eviction->operation;
	const char *root = eviction->root;
	struct blob_cache stores = { 0 };
	char path[BLOB_PATH_SIZE];
	int home, cause = 0;

	for (size_t i = 0; i < operation->count; i++)
		if (operation->entries[i].head == i + 1 &&
		    desktop_destroy(root, &operation->entries[i]) < 0)
			cause = errno;
	for (size_t i = 0; i < operation->count; i++) {
		const struct kept *kept = &operation->entries[i];

		if (destroy_blobs(&stores, root, kept) < 0 &&
		    !(errno == BLOB_UNMOUNTED && eviction->forget_absent))
			cause = errno;
		if (i + 1 == operation->count ||
		    strcmp(kept[1].entry.store, kept->entry.store) != 0)
			remove_blobs_directory(&stores, operation->id);
	}
	blob_cache_clear(&stores);
	// In the home store nothing is another's, so the blob of a torn record can go too.
	home = store_open(root);
	store_blobs_path(path, operation->id);
	if (eviction->keep_orphans)
		sys_unlink(home, path, AT_REMOVEDIR);
	else if (blob_destroy(home, path) < 0)
		cause = errno;
	sys_close(home);
	errno = cause;
	return cause ? -1 : 0;
}

static int check_reachable(const char *root, const struct operation *operation)
{
	struct blob_cache stores = { 0 };
	int result = 0;

	for (size_t i = 0; i < operation->count && result == 0; i++)
		if (kept_may_have_blob(&operation->entries[i]) &&
		    blob_cached_store(&stores, root, &operation->entries[i].entry) < 0 &&
		    errno != ENOENT)
			result = -1;
	blob_cache_clear(&stores);
	return result;
}

// A blob that came after the eviction would never be found again.
static bool is_being_kept(const char *root, const struct operation *operation)
{
	const struct kept *last =
		operation->count ? &operation->entries[operation->count - 1] : NULL;
	struct statx status;

	return last && kept_is_content(last) && !kept_is_bare_directory(last) &&
	       llabs(sys_now() - last->entry.time) < KEEPING_TIME &&
	       blob_stat(root, last, "", &status) < 0 && !last->head;
}

static int finish(const struct eviction *eviction, struct text *journal)
{
	if (destroy_all(eviction) < 0 ||
	    (sys_unlink(AT_FDCWD, journal->bytes, 0) < 0 && errno != ENOENT))
		return -1;
	text_cut(journal, path_dir_length(journal->bytes));
	sys_unlink(AT_FDCWD, journal->bytes, AT_REMOVEDIR);
	return 0;
}

static int rename_journal(const struct text *journal, struct text *renamed, uint64_t length)
{
	struct statx status;

	text_add(renamed, journal->bytes);
	text_add(renamed, EVICTING);
	if (sys_rename(AT_FDCWD, journal->bytes, AT_FDCWD, renamed->bytes, 0) < 0) {
		// Making room must not need any.
		text_cut(renamed, journal->length);
		if (errno != ENOSPC && errno != EDQUOT)
			return -1;
	}
	if (sys_stat(AT_FDCWD, renamed->bytes, &status) == 0 && status.stx_size == length)
		return 0;
	sys_rename(AT_FDCWD, renamed->bytes, AT_FDCWD, journal->bytes, 0);
	errno = EAGAIN;
	return -1;
}

static int add_to_log(const struct eviction *eviction, uint64_t bytes)
{
	if (!eviction->reason)
		return 0;
	return gc_log_add(eviction->root, eviction->operation, eviction->reason, bytes);
}

int evict_loaded(struct eviction *eviction)
{
	const struct operation *operation = eviction->operation;
	char buffers[2][PATH_MAX];
	struct text journal = TEXT_OVER(buffers[0]), renamed = TEXT_OVER(buffers[1]);
	bool logged;

	if (is_being_kept(eviction->root, operation)) {
		errno = EAGAIN;
		return -1;
	}
	journal_path(&journal, eviction->root, operation->id);
	if ((check_reachable(eviction->root, operation) < 0 &&
	     !(errno == BLOB_UNMOUNTED && eviction->forget_absent)) ||
	    rename_journal(&journal, &renamed, operation->length) < 0)
		return -1;
	index_forget(eviction->root, operation->id);
	logged = add_to_log(eviction, operation->summary.disk) == 0;
	// Once the journal has another name, no undo can find it.
	if (renamed.length > journal.length) {
		sys_close(eviction->lock);
		eviction->lock = -1;
	}
	if (finish(eviction, &renamed) < 0)
		return -1;
	// A full disk has room for it now.
	if (!logged)
		add_to_log(eviction, operation->summary.disk);
	return 0;
}

int evict_operation(const char *root, uint64_t id, uint64_t length)
{
	struct operation *operation = operation_load(root, id);
	int result = -1;

	if (operation && operation->length != length)
		errno = EAGAIN;
	else if (operation)
		result = evict_loaded(&(struct eviction){
			root, operation, operation->summary.held ? REASON_DELETED : NULL,
			.lock = -1 });
	operation_free(operation);
	return result;
}

static int destroy_in_item(const char *root, const struct kept *kept)
{
	struct blob blob;
	int result = 0;

	if (kept->head && blob_find(&blob, root, kept, "") == 0) {
		result = blob_destroy(blob.dirfd, blob.name);
		blob_close(&blob);
	}
	desktop_release(root, kept);
	return result;
}

// Returns how many entries are chosen. Their indices go in `indices`.
static size_t choose(const struct eviction *eviction, evict_filter *chosen, const void *context,
		     size_t *indices)
{
	const struct operation *operation = eviction->operation;
	size_t limit = operation->count - is_being_kept(eviction->root, operation), count = 0;

	for (size_t i = 0; i < limit; i++)
		if (chosen(&operation->entries[i], context))
			indices[count++] = i;
	return count;
}

static int note_evicted(const struct eviction *eviction, const size_t *indices, size_t count)
{
	const struct operation *operation = eviction->operation;
	struct journal_space *space = malloc(sizeof(*space));
	int result = space ? 0 : -1;

	for (size_t i = 0; i < count && result == 0; i++) {
		const struct kept *kept = &operation->entries[indices[i]];
		struct record note = { RECORD_PURGED, .note = { kept->entry.id, .by = 1 } };

		if (kept_may_have_blob(kept))
			result = journal_add(eviction->root, operation->id, &note, space);
	}
	free(space);
	return result;
}

static int destroy_chosen(const struct eviction *eviction, const size_t *indices, size_t count)
{
	struct blob_cache stores = { 0 };
	int cause = 0;

	for (size_t i = 0; i < count; i++) {
		const struct kept *kept = &eviction->operation->entries[indices[i]];

		if (destroy_blobs(&stores, eviction->root, kept) < 0 ||
		    destroy_in_item(eviction->root, kept) < 0)
			cause = errno;
	}
	remove_blobs_directory(&stores, eviction->operation->id);
	blob_cache_clear(&stores);
	errno = cause;
	return cause ? -1 : 0;
}

static bool uses_desktop(const struct operation *operation)
{
	for (size_t i = 0; i < operation->count; i++)
		if (operation->entries[i].head)
			return true;
	return false;
}

int evict_blobs(struct eviction *eviction, uint64_t bytes, evict_filter *chosen,
		const void *context)
{
	const struct operation *operation = eviction->operation;
	size_t *indices = calloc(operation->count + 1, sizeof(*indices)), count;
	int result = indices ? check_reachable(eviction->root, operation) : -1;
	bool noted;

	if (result < 0)
		goto done;
	count = choose(eviction, chosen, context, indices);
	// Once they are noted no undo wants the blobs, and none need wait while they go. On a full
	// disk the notes need their room.
	noted = note_evicted(eviction, indices, count) == 0;
	if (noted && !uses_desktop(operation)) {
		sys_close(eviction->lock);
		eviction->lock = -1;
	}
	result = destroy_chosen(eviction, indices, count);
	if (result == 0 && !noted)
		result = note_evicted(eviction, indices, count);
	if (result == 0)
		add_to_log(eviction, bytes);
done:
	free(indices);
	return result;
}

int evict_entry(const char *root, const struct operation *operation, const struct kept *kept)
{
	struct journal_space *space = malloc(sizeof(*space));
	struct blob_cache stores = { 0 };
	int result = space ? 0 : -1;

	for (size_t i = 0; i < kept->number && result == 0; i++) {
		const struct kept *held = &operation->entries[i];
		struct record note = { RECORD_PURGED, .note.entry = held->entry.id };

		if (held->top != kept->top || !kept_may_have_blob(held) ||
		    !path_within(held->entry.path, kept->entry.path))
			continue;
		// The blob goes first: on a full disk the note needs its room.
		result = destroy_blobs(&stores, root, held);
		if (result == 0)
			result = destroy_in_item(root, held);
		if (result == 0)
			result = journal_add(root, operation->id, &note, space);
	}
	blob_cache_clear(&stores);
	free(space);
	return result;
}

void evict_resume(const char *root, uint64_t id)
{
	char buffer[PATH_MAX];
	struct text journal = TEXT_OVER(buffer);
	struct operation *operation;

	journal_path(&journal, root, id);
	text_add(&journal, EVICTING);
	operation = operation_load_file(root, id, buffer);
	if (operation)
		finish(&(struct eviction){ root, operation, .keep_orphans = true, .lock = -1 },
		       &journal);
	operation_free(operation);
}

static int resume(uint64_t id, void *root)
{
	evict_resume(root, id);
	return 0;
}

static int destroy_if_orphan(int home, uint64_t op, void *root)
{
	char buffer[PATH_MAX], blobs[BLOB_PATH_SIZE];
	struct text journal = TEXT_OVER(buffer);

	journal_path(&journal, root, op);
	if (sys_access(AT_FDCWD, buffer, F_OK) < 0 && errno == ENOENT)
		blob_destroy(home, store_blobs_path(blobs, op));
	return 0;
}

int evict_leftovers(const char *root)
{
	catalog_each_blobs(root, destroy_if_orphan, (void *)root);
	return catalog_each_id(root, EVICTING, resume, (void *)root);
}
