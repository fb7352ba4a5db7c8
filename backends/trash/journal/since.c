// SPDX-License-Identifier: MIT
#include "backends/trash/journal/since.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

bool selection_covers(const struct selection *selection, const struct kept *kept)
{
	// A step's id may be a moment later than its first entry.
	int64_t time = MAX(kept->entry.time, ID_TO_TIME(operation_step(kept->operation)));

	return time >= selection->since || (ID_TO_TIME(kept->redone_by) >= selection->since &&
					    ids_have(&selection->revived, kept->operation->id));
}

void selection_clear(struct selection *selection)
{
	free(selection->operations.items);
	free(selection->revived.items);
}

// The entries that one undo has taken back.
struct reach {
	const struct selection *selection;
	uint64_t undo;
	bool earlier, later; // than the mark
};

static int note_reach(const struct kept *kept, void *context)
{
	struct reach *reach = context;

	if (kept->undone_by == reach->undo && !kept_stands(kept))
		*(selection_covers(reach->selection, kept) ? &reach->later : &reach->earlier) =
			true;
	return 0;
}

static struct reach find_reach(const char *root, const struct operation *undo,
			       const struct selection *selection)
{
	struct reach reach = { selection, .undo = undo->id };

	for (size_t i = 0; i < undo->undoes.count; i++) {
		struct reader reader;

		if (reader_open_journal(&reader, root, undo->undoes.items[i]) < 0)
			continue;
		operation_free(
			operation_scan(root, undo->undoes.items[i], &reader, note_reach, &reach));
		reader_close(&reader);
	}
	return reach;
}

static struct operation *load_lightly(const char *root, uint64_t op)
{
	struct operation *operation;
	struct reader reader;

	if (reader_open_journal(&reader, root, op) < 0)
		return NULL;
	operation = operation_scan(root, op, &reader, NULL, NULL);
	reader_close(&reader);
	return operation;
}

// A redo makes the entries of earlier steps stand again. If they were undone at the mark, they are
// the redo's doing.
static int follow_redo(const char *root, const struct operation *redo, struct selection *selection)
{
	uint64_t id = redo->undoes.items[redo->undoes.count - 1];
	struct operation *undo = NULL;
	int result = 0;

	if (redo->summary.pending == 0 && ID_TO_TIME(id) < selection->since)
		undo = load_lightly(root, id);
	for (size_t i = 0; undo && i < undo->undoes.count && result == 0; i++)
		if (ids_add(&selection->revived, undo->undoes.items[i]) < 0 ||
		    ids_add(&selection->operations, undo->undoes.items[i]) < 0)
			result = -1;
	selection->has_grown |= undo != NULL;
	ids_sort(&selection->revived);
	operation_free(undo);
	return result;
}

static int follow_undo(const char *root, const struct operation *undo, struct selection *selection)
{
	const struct reach reach = find_reach(root, undo, selection);

	if (!reach.earlier || undo->summary.pending == 0)
		return 0;
	// Its later steps have given their versions away, so one plan cannot reverse both.
	if (reach.later) {
		selection->standing_undo = operation_step(undo);
		return 0;
	}
	selection->has_grown = true;
	return ids_add(&selection->operations, undo->id);
}

int since_follow_repairs(const char *root, const struct ids *repairs, struct selection *selection)
{
	int result = 0;

	for (size_t i = repairs->count; i-- > 0 && result == 0;) {
		struct operation *repair = load_lightly(root, repairs->items[i]);

		if (!repair)
			result = errno == ENOENT ? 0 : -1;
		else if (repair->undoes.count > 0 && repair->header.depth == 1)
			result = follow_undo(root, repair, selection);
		else if (repair->undoes.count > 0 && repair->header.depth == 2)
			result = follow_redo(root, repair, selection);
		operation_free(repair);
	}
	return result;
}
