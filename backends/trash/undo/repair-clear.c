// SPDX-License-Identifier: MIT
// How a repair sends what is in its way to the trash.
#include "backends/trash/undo/repair.h"

#include "backends/trash/discard.h"
#include "backends/trash/keep/preserve.h"
#include "backends/trash/keep/protect.h"
#include "common/walk.h"

#include <stdlib.h>

// Anything but a directory with contents.
static int clear_one(struct repair *repair, struct place *place)
{
	struct keep *keep = repair->keep;
	struct record record = keep_describe(keep, RECORD_REMOVE, place);
	bool directory = S_ISDIR(place->status.stx_mode);

	loan_foresee(&repair->loans, place->dirfd, place->name);
	keep_begin(keep);
	if (preserve_name(keep, place, 0) < 0) {
		if (errno != EPERM || keep_by_moving(keep, place, &record) < 0)
			return -1;
	} else if (sys_unlink(place->dirfd, place->name, directory ? AT_REMOVEDIR : 0) < 0) {
		keep_cancel(keep);
		return -1;
	}
	repair->totals.displaced += !directory;
	return 0;
}

static int clear_walked(const struct walk_entry *entry, void *context)
{
	struct repair *repair = context;
	struct place *place = malloc(sizeof(*place));
	int result = -1;

	if (!place)
		return -1;
	place_init(place);
	if (place_find(place, entry->dirfd, entry->name) == 0) {
		place->status.stx_mode = entry->status.stx_mode;
		errno = REPAIR_PROTECTED;
		if (!protect_covers(repair->author.settings, place->path.bytes))
			result = clear_one(repair, place);
	}
	place_close(place);
	free(place);
	return result;
}

static int clear_unless_directory(const struct walk_entry *entry, void *context)
{
	struct repair *repair = context;

	loan_take(&repair->loans, entry->dirfd, entry->name);
	return S_ISDIR(entry->status.stx_mode) ? WALK_ON : clear_walked(entry, context);
}

static int clear_tree(struct repair *repair, struct place *place)
{
	struct keep *keep = repair->keep;
	// The entry has the directory's true mode, and gives it back.
	size_t loan = loan_take(&repair->loans, place->dirfd, place->name);

	keep_begin(keep);
	if (discard_tree(keep, place, CHECK_NOTHING) == 0) {
		repair->totals.displaced += keep->receipts[0].record.entry.files;
		return 0;
	}
	loan_repay(&repair->loans, loan, place->dirfd, place->name);
	// An overlay cannot rename a directory of its lower layer.
	if (errno != EXDEV)
		return -1;
	return walk(place->dirfd, place->name,
		    &(struct walker){ clear_unless_directory, clear_walked, repair });
}

int repair_clear(struct repair *repair)
{
	struct place *place = &repair->keep->from;
	bool directory = S_ISDIR(place->status.stx_mode);

	if (!place->exists)
		return 0;
	if ((directory || S_ISLNK(place->status.stx_mode)) &&
	    protect_lies_below(repair->author.settings, place->path.bytes)) {
		errno = REPAIR_PROTECTED;
		return -1;
	}
	if ((directory ? clear_tree(repair, place) : clear_one(repair, place)) < 0)
		return -1;
	return place_refresh(place);
}

int repair_clear_logs(struct repair *repair, int dirfd, const char *name, int64_t time,
		      enum database_logs which)
{
	char *path, *log;
	int result = 0;

	// The undo of an undo has entries of its own for the logs.
	if (repair->author.depth != 1 || !database_recognize(dirfd, name))
		return 0;
	path = strdup(repair->keep->from.path.bytes);
	if (!path)
		return -1;
	while (result == 0 && (log = database_later_log(path, time, which))) {
		result = repair_enter(repair, log) < 0 ? -1 : repair_clear(repair);
		free(log);
	}
	if (result == 0)
		result = errno == ENOENT ? repair_enter(repair, path) : -1;
	free(path);
	return result;
}
