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
	free(selection->undos.items);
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

	for (size_t i = 0; i < undo->undoes.count; i++)
		operation_free(
			operation_scan_journal(root, undo->undoes.items[i], note_reach, &reach));
	return reach;
}

// A redo makes the entries of earlier steps stand again. If they were undone at the mark, they are
// the redo's doing.
static int follow_redo(const char *root, const struct operation *redo, struct selection *selection)
{
	uint64_t id = redo->undoes.items[redo->undoes.count - 1];
	struct operation *undo = NULL;
	int result = 0;

	if (redo->summary.pending == 0 && ID_TO_TIME(id) < selection->since)
		undo = operation_load_totals(root, id);
	for (size_t i = 0; undo && i < undo->undoes.count && result == 0; i++)
		if (ids_add(&selection->revived, undo->undoes.items[i]) < 0 ||
		    ids_add(&selection->operations, undo->undoes.items[i]) < 0)
			result = -1;
	selection->was_edited |= undo != NULL;
	ids_sort(&selection->revived);
	operation_free(undo);
	return result;
}

static void leave_out(struct selection *selection, uint64_t op)
{
	struct ids *operations = &selection->operations;

	for (size_t i = 0; i < operations->count; i++)
		if (operations->items[i] == op)
			operations->items[i] = operations->items[--operations->count];
	selection->was_edited = true;
}

struct follower {
	const char *root;
	const struct span *span;
	struct selection *selection;
	struct ids earlier; // the undos that took back only earlier steps
};

static int follow_undo(struct follower *follower, const struct operation *undo)
{
	struct selection *selection = follower->selection;
	const struct reach reach = find_reach(follower->root, undo, selection);
	bool stands = undo->summary.pending > 0;

	// Its later steps have given their versions away, so no plan can reverse both.
	if (reach.earlier && reach.later && stands)
		selection->standing_undo = operation_step(undo);
	if (!reach.earlier || reach.later)
		return 0;
	if (ids_add(&follower->earlier, undo->id) < 0)
		return -1;
	ids_sort(&follower->earlier);
	if (!stands || follower->span->spares_undos)
		return 0;
	selection->was_edited = true;
	return ids_add(&selection->undos, undo->id) < 0 ? -1
							: ids_add(&selection->operations, undo->id);
}

static int follow(struct follower *follower, const struct operation *repair)
{
	if (repair->undoes.count == 0 || repair->header.depth > 2)
		return 0;
	if (repair->header.depth == 1)
		return follow_undo(follower, repair);
	// Such a redo has brought back what stood at the mark.
	if (ids_have(&follower->earlier, repair->undoes.items[0])) {
		leave_out(follower->selection, repair->id);
		return 0;
	}
	return follow_redo(follower->root, repair, follower->selection);
}

int since_follow_repairs(const char *root, const struct span *span, const struct ids *repairs,
			 struct selection *selection)
{
	struct follower follower = { root, span, selection, { 0 } };
	int result = 0;

	for (size_t i = repairs->count; i-- > 0 && result == 0;) {
		struct operation *repair = operation_load_totals(root, repairs->items[i]);

		if (repair)
			result = follow(&follower, repair);
		else if (errno != ENOENT)
			result = -1;
		operation_free(repair);
	}
	ids_sort(&selection->undos);
	free(follower.earlier.items);
	return result;
}
