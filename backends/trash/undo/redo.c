// SPDX-License-Identifier: MIT
// The `undone` notes lead from a step's entry to the undo's entry that put its blob in place, and
// from that to the redo's entry that has taken it away again.
#include "backends/trash/undo/redo.h"

#include "backends/trash/journal/settle.h"
#include "common/array.h"
#include "common/hash.h"

#include <stdlib.h>

// An entry of the undo, and the redo's entry that has reversed it.
struct reversal {
	uint64_t id, reversed_in;
};

struct reinstatement {
	struct repair *repair;
	struct operation *undo;
	struct reversal *reversals;
	size_t reversal_count;
	struct entries redo;
	uint64_t *redo_ids; // by the entry's number less 1
	bool *handed_back;  // likewise
	uint64_t prepared; // a hash of the last operation and store that have a directory for blobs
	bool trial;        // only find out whether all of it can be done
};

static int by_id(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static bool gave_up_blob(const struct kept *kept)
{
	if (kept->state != KEPT_UNDONE || S_ISFIFO(kept->entry.mode) ||
	    kept->entry.flags & ENTRY_UNKEPT)
		return false;
	return (kept->kind == RECORD_REMOVE || kept->kind == RECORD_OVERWRITE) &&
	       (!kept_is_bare_directory(kept) || kept->entry.flags & ENTRY_COPY);
}

// One thread wrote an operation's entries, so their ids are in order.
static bool find_heir(struct reinstatement *work, const struct kept *kept, struct kept *heir)
{
	const struct reversal *placed = NULL;
	const uint64_t *id = NULL;

	if (work->reversal_count > 0)
		placed = bsearch(&kept->reversed_in, work->reversals, work->reversal_count,
				 sizeof(*placed), by_id);
	if (placed)
		id = bsearch(&placed->reversed_in, work->redo_ids, work->redo.count, sizeof(*id),
			     by_id);
	if (!id)
		return false;
	*heir = entries_read(&work->redo, (size_t)(id - work->redo_ids) + 1, NULL);
	// Where it could not write into the file, the redo has replaced it.
	if (heir->kind == RECORD_CREATE && heir->number > 1)
		*heir = entries_read(&work->redo, heir->number - 1, NULL);
	return kept_is_content(heir) && !work->handed_back[heir->number - 1] && !kept->head &&
	       strcmp(heir->entry.store, kept->entry.store) == 0 &&
	       (heir->entry.mode & S_IFMT) == (kept->entry.mode & S_IFMT);
}

// A twin that the next undo would not look for must go, or it would stay a link to the user's file.
static void hand_back_twin(int store, const struct kept *kept, const struct kept *heir)
{
	char from[BLOB_PATH_SIZE], to[BLOB_PATH_SIZE];

	store_blob_path(from, heir->operation->id, heir->entry.id, BLOB_TWIN);
	store_blob_path(to, kept->operation->id, kept->entry.id, BLOB_TWIN);
	if (blob_may_have_twin(kept))
		sys_rename(store, from, store, to, 0);
	else
		sys_unlink(store, from, 0);
}

static int hand_back(struct reinstatement *work, const struct kept *kept, const struct kept *heir)
{
	const char *root = work->repair->author.settings->root;
	uint64_t key = hash_number(hash_of_string(kept->entry.store), kept->operation->id);
	// The heir's is the same, so it stays open.
	int store = blob_cached_store(&work->repair->blobs, root, &kept->entry), result;
	char path[BLOB_PATH_SIZE];
	struct blob blob;

	if (store < 0 || blob_find_cached(&blob, root, heir, &work->repair->blobs) < 0)
		return -1;
	if (work->prepared != key)
		store_make_blobs(store, kept->operation->id);
	work->prepared = key;
	if (S_ISDIR(blob.status.stx_mode))
		loan_take(&work->repair->loans, blob.dirfd, blob.name);
	result = sys_rename(blob.dirfd, blob.name, store,
			    store_blob_path(path, kept->operation->id, kept->entry.id, ""), 0);
	blob_close(&blob);
	repair_leave(work->repair);
	if (result < 0)
		return -1;
	if (heir->entry.flags & ENTRY_TWIN)
		hand_back_twin(store, kept, heir);
	if (blob_is_copy(kept)) {
		struct settle_batch batch = { .root = root };

		settle_checksum(&batch, kept);
		settle_flush(&batch);
	}
	work->handed_back[heir->number - 1] = true;
	return repair_note(work->repair, heir, RECORD_UNDONE, (struct note){ 0 });
}

static int reinstate_entry(const struct kept *kept, void *context)
{
	struct reinstatement *work = context;
	bool needs_heir = gave_up_blob(kept);
	struct kept heir;

	if (kept->undone_by != work->undo->id)
		return 0;
	if (kept->operation->header.version < 2 || kept->operation->header.depth > 0)
		return -1;
	// What the undo took out of a tree cannot be handed back into it.
	if (kept->state == KEPT_PENDING || (needs_heir && !find_heir(work, kept, &heir)))
		return -1;
	if (work->trial)
		return 0;
	if (repair_note(work->repair, kept, RECORD_REDONE, (struct note){ 0 }) < 0)
		return -1;
	return needs_heir ? hand_back(work, kept, &heir) : 0;
}

static int reinstate_all(struct reinstatement *work)
{
	const char *root = work->repair->author.settings->root;
	const struct ids *subjects = &work->undo->undoes;
	int result = 0;

	for (size_t i = 0; i < subjects->count && result == 0; i++) {
		struct operation *subject = operation_load_header(root, subjects->items[i]);

		result = subject ? operation_each_entry(root, subject, reinstate_entry, work) : -1;
		operation_free(subject);
	}
	return result;
}

// A directory that the redo has emptied is no version: it would hide the one that holds the files.
static enum record_kind final_note(const struct kept *kept)
{
	bool emptied =
		kept->kind == RECORD_REMOVE && S_ISDIR(kept->entry.mode) && kept->entry.files == 0;

	return emptied ? RECORD_UNDONE : RECORD_SUPERSEDED;
}

static void reinstate(struct reinstatement *work)
{
	if (reinstate_all(work) < 0)
		return;
	work->trial = false;
	if (reinstate_all(work) < 0)
		return;
	for (size_t number = 1; number <= work->redo.count; number++) {
		struct kept kept;

		if (work->handed_back[number - 1])
			continue;
		kept = entries_read(&work->redo, number, NULL);
		if (kept_stands(&kept))
			repair_note(work->repair, &kept, final_note(&kept), (struct note){ 0 });
	}
}

static int add_reversal(const struct kept *kept, void *context)
{
	struct reinstatement *work = context;
	struct reversal *reversal = ARRAY_PUSH(work->reversals, work->reversal_count);

	if (reversal)
		*reversal = (struct reversal){ kept->entry.id, kept->reversed_in };
	return reversal ? 0 : -1;
}

static int load(struct reinstatement *work)
{
	const char *root = work->repair->author.settings->root;

	if (operation_each_entry(root, work->undo, add_reversal, work) < 0 ||
	    entries_open_ungrouped(&work->redo, root, work->repair->author.op) < 0)
		return -1;
	work->redo_ids = calloc(work->redo.count + 1, sizeof(*work->redo_ids));
	work->handed_back = calloc(work->redo.count + 1, sizeof(*work->handed_back));
	if (!work->redo_ids || !work->handed_back)
		return -1;
	for (size_t i = 0; i < work->redo.count; i++)
		work->redo_ids[i] = entries_read(&work->redo, i + 1, NULL).entry.id;
	return work->redo.timeline.error ? -1 : 0;
}

void redo_reinstate(struct repair *repair, const struct ids *operations)
{
	const char *root = repair->author.settings->root;
	struct reinstatement work = { repair, .trial = true };
	size_t undos = 0;

	if (repair->author.depth != 2)
		return;
	for (size_t i = 0; i < operations->count; i++) {
		struct operation *operation = operation_load_totals(root, operations->items[i]);

		undos += operation && operation->undoes.count > 0;
		if (operation && operation->undoes.count > 0 && !work.undo)
			work.undo = operation;
		else
			operation_free(operation);
	}
	if (undos == 1 && work.undo->summary.pending == 0 && load(&work) == 0)
		reinstate(&work);
	operation_free(work.undo);
	entries_close(&work.redo);
	free(work.reversals);
	free(work.redo_ids);
	free(work.handed_back);
}
