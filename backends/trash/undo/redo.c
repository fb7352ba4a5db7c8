// SPDX-License-Identifier: MIT
// The `undone` notes lead from a step's entry to the undo's entry that put its blob in place, and
// from that to the redo's entry that has taken it away again.
#include "backends/trash/undo/redo.h"

#include "backends/trash/journal/settle.h"

#include <stdlib.h>

struct reinstatement {
	struct repair *repair;
	struct operation *undo, *redo;
	bool trial; // only find out whether all of it can be done
};

// One thread wrote them, so their ids are in order.
static struct kept *find_entry(const struct operation *operation, uint64_t id)
{
	size_t low = 0, high = operation->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (operation->entries[middle].entry.id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low < operation->count && operation->entries[low].entry.id == id
		       ? &operation->entries[low]
		       : NULL;
}

static bool gave_up_blob(const struct kept *kept)
{
	if (kept->state != KEPT_UNDONE || S_ISFIFO(kept->entry.mode) ||
	    kept->entry.flags & ENTRY_UNKEPT)
		return false;
	return (kept->kind == RECORD_REMOVE || kept->kind == RECORD_OVERWRITE) &&
	       (!kept_is_bare_directory(kept) || kept->entry.flags & ENTRY_COPY);
}

static struct kept *find_heir(const struct reinstatement *work, const struct kept *kept)
{
	const struct kept *placed = find_entry(work->undo, kept->reversed_in);
	struct kept *heir = placed ? find_entry(work->redo, placed->reversed_in) : NULL;

	// Where it could not write into the file, the redo has replaced it.
	if (heir && heir->kind == RECORD_CREATE && heir->number > 1)
		heir--;
	return heir && kept_is_content(heir) && !kept->head &&
			       strcmp(heir->entry.store, kept->entry.store) == 0 &&
			       (heir->entry.mode & S_IFMT) == (kept->entry.mode & S_IFMT)
		       ? heir
		       : NULL;
}

static int hand_back(const struct reinstatement *work, const struct kept *kept, struct kept *heir)
{
	const char *root = work->repair->author.settings->root;
	int store = blob_open_store(root, &kept->entry), result = -1;
	char path[BLOB_PATH_SIZE];
	struct blob blob;
	struct settle_batch batch = { .root = root };

	store_blob_path(path, kept->operation->id, kept->entry.id, "");
	store_make_blobs(store, kept->operation->id);
	if (store >= 0 && blob_find(&blob, root, heir, "") == 0) {
		loan_take(&work->repair->loans, blob.dirfd, blob.name);
		result = sys_rename(blob.dirfd, blob.name, store, path, 0);
		blob_close(&blob);
		repair_leave(work->repair);
	}
	sys_close(store);
	if (result < 0)
		return -1;
	settle_checksum(&batch, kept);
	settle_flush(&batch);
	heir->state = KEPT_UNDONE;
	return repair_note(work->repair, heir, RECORD_UNDONE, (struct note){ 0 });
}

static int reinstate_entry(const struct reinstatement *work, const struct kept *kept)
{
	struct kept *heir = gave_up_blob(kept) ? find_heir(work, kept) : NULL;

	// What the undo took out of a tree cannot be handed back into it.
	if ((gave_up_blob(kept) && !heir) || kept->state == KEPT_PENDING)
		return -1;
	if (work->trial)
		return 0;
	if (repair_note(work->repair, kept, RECORD_REDONE, (struct note){ 0 }) < 0)
		return -1;
	return heir ? hand_back(work, kept, heir) : 0;
}

static int reinstate_all(const struct reinstatement *work)
{
	const struct ids *subjects = &work->undo->undoes;
	int result = 0;

	for (size_t i = 0; i < subjects->count && result == 0; i++) {
		struct operation *subject =
			operation_load(work->repair->author.settings->root, subjects->items[i]);

		if (!subject || subject->header.version < 2 || subject->header.depth > 0)
			result = -1;
		for (size_t j = 0; result == 0 && j < subject->count; j++)
			if (subject->entries[j].undone_by == work->undo->id)
				result = reinstate_entry(work, &subject->entries[j]);
		operation_free(subject);
	}
	return result;
}

static void reinstate(struct reinstatement *work)
{
	if (reinstate_all(work) < 0)
		return;
	work->trial = false;
	if (reinstate_all(work) < 0)
		return;
	for (size_t i = 0; i < work->redo->count; i++)
		if (kept_stands(&work->redo->entries[i]))
			repair_note(work->repair, &work->redo->entries[i], RECORD_SUPERSEDED,
				    (struct note){ 0 });
}

void redo_reinstate(struct repair *repair, const struct ids *operations)
{
	const char *root = repair->author.settings->root;
	struct reinstatement work = { repair, .trial = true };
	size_t undos = 0;

	if (repair->author.depth != 2)
		return;
	for (size_t i = 0; i < operations->count; i++) {
		struct operation *operation = operation_load(root, operations->items[i]);

		undos += operation && operation->undoes.count > 0;
		if (operation && operation->undoes.count > 0 && !work.undo)
			work.undo = operation;
		else
			operation_free(operation);
	}
	if (undos == 1 && work.undo->summary.pending == 0)
		work.redo = operation_load(root, repair->author.op);
	if (work.redo)
		reinstate(&work);
	operation_free(work.undo);
	operation_free(work.redo);
}
