// SPDX-License-Identifier: MIT
#include "backends/trash/undo/restore.h"

#include "backends/trash/journal/prefix.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/undo/putback.h"
#include "common/map.h"
#include "common/path.h"

#include <stdlib.h>

enum placed {
	PLACED_NOTHING,
	PLACED_DIRECTORY,
	PLACED_TREE,
	PLACED_FILE
};

struct restoring {
	struct repair repair;
	const char *path;
	const char *to;
	bool only_missing;
	struct map placed; // from a path to what this restore has put there
};

// Entries come newest first, so one whose place has been filled is an older version.
static bool is_superseded(const struct restoring *restoring, const char *target)
{
	bool only_missing = restoring->only_missing;
	struct statx status;

	for (struct prefix prefix = PREFIXES_OF(target); prefix_next(&prefix);) {
		enum placed placed = (enum placed)map_get(&restoring->placed, prefix.hash);

		if (placed == PLACED_FILE || (placed != PLACED_NOTHING && !*prefix.rest))
			return true;
		only_missing |= placed == PLACED_TREE;
	}
	return only_missing && (path_stat(target, &status) == 0 || errno == ENOTDIR);
}

static int take_from_tree(struct restoring *restoring, const struct kept *kept, const char *target,
			  enum placed *placed)
{
	struct repair *repair = &restoring->repair;
	struct merge merge = { repair, target, restoring->to ? PUTBACK_COPY : PUTBACK_TAKE, kept,
			       .inside = restoring->path + strlen(kept->entry.path) };
	struct blob blob;

	*placed = PLACED_NOTHING;
	if (!restoring->to && repair_check_volume(repair, &kept->entry) < 0)
		return -1;
	if (blob_find(&blob, repair->author.settings->root, kept, merge.inside) < 0)
		return errno == ENOENT ? 0 : -1;
	*placed = S_ISDIR(blob.status.stx_mode) ? PLACED_TREE : PLACED_FILE;
	return merge_out_of(&merge, &blob);
}

static enum placed placed_by(const struct entry *entry)
{
	if (entry->flags & ENTRY_TREE)
		return PLACED_TREE;
	return S_ISDIR(entry->mode) ? PLACED_DIRECTORY : PLACED_FILE;
}

static int take_whole(struct restoring *restoring, const struct kept *kept, const char *target,
		      enum placed *placed)
{
	struct repair *repair = &restoring->repair;

	*placed = placed_by(&kept->entry);
	if (restoring->to)
		return putback_entry(repair, kept, target, PUTBACK_COPY);
	putback_drop_changed_twin(repair, kept);
	if (repair_check_volume(repair, &kept->entry) < 0 ||
	    putback_entry(repair, kept, target, PUTBACK_TAKE) < 0)
		return -1;
	repair_leave(repair);
	return repair_note(repair, kept, RECORD_UNDONE, (struct note){ 0 });
}

static void note_placed(struct restoring *restoring, const char *target, enum placed placed)
{
	uint64_t key = hash_of_string(target);

	if (placed != PLACED_NOTHING && !map_get(&restoring->placed, key))
		map_set(&restoring->placed, key, placed);
}

// What an attempt that was cut short has brought back must not give way to an older version.
static void recall(struct restoring *restoring, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	struct statx status;

	if (!restoring->to && kept->state == KEPT_UNDONE &&
	    (kept->kind == RECORD_REMOVE || kept->kind == RECORD_OVERWRITE) &&
	    path_within(entry->path, restoring->path) && path_stat(entry->path, &status) == 0)
		note_placed(restoring, entry->path, placed_by(entry));
}

static int restore_entry(struct restoring *restoring, const struct kept *kept)
{
	bool inside = kept_holds(kept, restoring->path);
	const char *below = kept->entry.path +
			    (strcmp(restoring->path, "/") == 0 ? 0 : strlen(restoring->path));
	enum placed placed = PLACED_NOTHING;
	char *target;

	recall(restoring, kept);
	if (!kept_is_content(kept) || (kept->entry.flags & ENTRY_ASTRAY && !restoring->to) ||
	    (!inside && !path_within(kept->entry.path, restoring->path)))
		return 0;
	if (!restoring->to)
		target = strdup(inside ? restoring->path : kept->entry.path);
	else if (asprintf(&target, "%s%s", restoring->to, inside ? "" : below) < 0)
		target = NULL;
	if (!target)
		return -1;
	if (!is_superseded(restoring, target) &&
	    (inside ? take_from_tree : take_whole)(restoring, kept, target, &placed) < 0)
		repair_report(&restoring->repair, restoring->to ? kept->entry.path : target, errno);
	repair_leave(&restoring->repair);
	note_placed(restoring, target, placed);
	free(target);
	return 0;
}

static int restore_from(struct restoring *restoring, struct entries *entries, size_t number)
{
	size_t total = number && number <= entries->count ? number : entries->count;
	uint64_t target = hash_of_string(restoring->to ? restoring->to : restoring->path);
	struct line_buffer line = { 0 };
	int result = 0;

	repair_use_modes(&restoring->repair, restoring->to ? NULL : entries);
	for (size_t done = 0; done < total && result == 0; done++) {
		const struct kept kept = entries_read(entries, total - done, &line);

		repair_progress(&restoring->repair, done, total);
		errno = entries->timeline.error;
		result = errno ? -1 : restore_entry(restoring, &kept);
		if (map_get(&restoring->placed, target) == PLACED_FILE)
			break;
	}
	repair_use_modes(&restoring->repair, NULL);
	free(line.bytes);
	return result;
}

// `find -exec rm` empties a directory with one operation for each file.
static int fill_in(struct restoring *restoring, const struct version *versions, size_t count,
		   uint64_t run)
{
	int result = 0;

	restoring->only_missing = true;
	for (size_t i = 1; i < count && result == 0 && versions[i].op >= run; i++) {
		struct entries entries;

		if (versions[i].number != 0)
			break;
		result = entries_open_ungrouped(&entries, restoring->repair.author.settings->root,
						versions[i].op);
		if (result == 0 && entries.operation->header.run == run &&
		    !operation_is_repair(entries.operation))
			result = restore_from(restoring, &entries, 0);
		entries_close(&entries);
	}
	return result;
}

static int restore_renamed(struct restoring *restoring, struct entries *entries, size_t number)
{
	const char *target = restoring->to ? restoring->to : restoring->path;
	struct kept kept = { .state = KEPT_PURGED };
	enum placed placed;

	if (number <= entries->count)
		kept = entries_read(entries, number, NULL);
	errno = entries->timeline.error ? entries->timeline.error : ENOENT;
	if (entries->timeline.error || !kept_is_content(&kept) ||
	    take_whole(restoring, &kept, target, &placed) < 0)
		repair_report(&restoring->repair, restoring->path, errno);
	return 0;
}

static int restore_all(struct restoring *restoring, struct entries *entries,
		       const struct version *versions, size_t count)
{
	if (versions->renamed)
		return restore_renamed(restoring, entries, versions->number);
	if (restore_from(restoring, entries, versions->number) < 0)
		return -1;
	if (!S_ISDIR(versions->mode) ||
	    (versions->number > 0 && restoring->repair.totals.restored > 0))
		return 0;
	return fill_in(restoring, versions, count, entries->operation->header.run);
}

// Half a copy of a directory would pass for the whole, and stand in the way of the next attempt.
static int copy_directory(struct restoring *restoring, struct entries *entries,
			  const struct version *versions, size_t count)
{
	struct repair *repair = &restoring->repair;
	const char *to = restoring->to;
	char *staged, id[ID_SIZE];
	int result;

	if (asprintf(&staged, "%.*s" REPAIR_STAGING "-%s", (int)(path_name(to) - to), to,
		     id_format(id, hash_of_string(to))) < 0)
		return -1;
	result = repair_enter(repair, to);
	if (result == 0)
		result = blob_destroy(repair->keep->from.dirfd, path_name(staged));
	restoring->to = staged;
	repair->staging = true;
	if (result == 0)
		result = restore_all(restoring, entries, versions, count);
	repair->staging = false;
	restoring->to = to;
	if (result == 0)
		result = putback_staged(repair, path_name(staged), to);
	if (result < 0) {
		int cause = errno;

		if (repair_enter(repair, to) == 0)
			blob_destroy(repair->keep->from.dirfd, path_name(staged));
		errno = cause;
	}
	free(staged);
	return result;
}

// The version of a log that was kept in the same step as the database's, and nearest to it.
static const struct version *match_log(const struct version *database, const struct version *logs,
				       size_t count)
{
	const struct version *best = NULL;

	for (const struct version *log = logs; log < logs + count; log++)
		if (log->step == database->step && S_ISREG(log->mode) &&
		    (!best ||
		     llabs(log->time - database->time) < llabs(best->time - database->time)))
			best = log;
	return best;
}

// An SQLite database has its latest rows in its log, and is not whole without it.
static int restore_log(struct restoring *restoring, const struct version *database,
		       const char *suffix)
{
	const char *root = restoring->repair.author.settings->root;
	const char *path = restoring->path, *to = restoring->to;
	char *log_path = NULL, *log_to = NULL;
	struct entries entries = { 0 };
	const struct version *log = NULL;
	struct version *logs = NULL;
	size_t count = 0;
	int result = -1;

	if (asprintf(&log_path, "%s%s", path, suffix) < 0)
		return -1;
	if (asprintf(&log_to, "%s%s", to ? to : path, suffix) < 0)
		log_to = NULL;
	else
		result = restore_versions(root, log_path, 0, &logs, &count);
	if (result == 0)
		log = match_log(database, logs, count);
	if (log && entries_open_ungrouped(&entries, root, log->op) == 0) {
		restoring->path = log_path;
		restoring->to = to ? log_to : NULL;
		result = restore_all(restoring, &entries, log, 1);
		restoring->path = path;
		restoring->to = to;
	}
	entries_close(&entries);
	free(logs);
	free(log_to);
	free(log_path);
	return result;
}

static int restore_logs(struct restoring *restoring, const struct version *database)
{
	if (!S_ISREG(database->mode) || restoring->repair.totals.problems > 0 ||
	    !database_recognize(AT_FDCWD, restoring->to ? restoring->to : restoring->path))
		return 0;
	if (restore_log(restoring, database, WRITE_AHEAD_LOG) < 0)
		return -1;
	return restore_log(restoring, database, ROLLBACK_LOG);
}

static uint64_t journal_length(const char *root, uint64_t op)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	struct statx status;

	journal_path(&path, root, op);
	return path_stat(buffer, &status) == 0 ? status.stx_size : 0;
}

// The batch's own notes are about other paths, so its entries hold unless someone else has written.
static int open_entries(struct restore_batch *batch, const char *root, uint64_t op)
{
	if (batch->length && batch->entries.operation->id == op &&
	    batch->length == journal_length(root, op))
		return 0;
	entries_close(&batch->entries);
	batch->length = 0;
	return entries_open_ungrouped(&batch->entries, root, op);
}

int restore(const struct settings *settings, const struct versions *versions, const char *to,
	    const struct observer *observer, struct outcome *totals)
{
	const struct version *chosen = &versions->items[versions->chosen];
	struct restoring restoring = { .path = versions->path, .to = to };
	struct restore_batch alone = { 0 }, *batch = versions->batch ? versions->batch : &alone;
	int result = open_entries(batch, settings->root, chosen->op);

	if (result == 0)
		result = repair_begin(&restoring.repair, settings, batch->entries.operation,
				      "belay trash restore", observer);
	if (result < 0)
		goto done;
	// Even what it takes from an undo's hands is brought back, not taken away again.
	restoring.repair.author.depth = 1;
	result = (to && S_ISDIR(chosen->mode) ? copy_directory : restore_all)(
		&restoring, &batch->entries, chosen, versions->exact ? 1 : versions->count);
	if (result == 0)
		result = restore_logs(&restoring, chosen);
	repair_settle(&restoring.repair);
	*totals = repair_end(&restoring.repair);
	batch->length = result == 0 ? journal_length(settings->root, chosen->op) : 0;
done:
	map_clear(&restoring.placed);
	entries_close(&alone.entries);
	return result;
}
