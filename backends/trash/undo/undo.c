// SPDX-License-Identifier: MIT
#include "backends/trash/undo/undo.h"

#include "backends/trash/journal/prefix.h"
#include "backends/trash/keep/protect.h"
#include "backends/trash/undo/attributes.h"
#include "backends/trash/undo/putback.h"
#include "backends/trash/undo/writers.h"
#include "common/map.h"
#include "common/path.h"

#include <stdlib.h>
#include <unistd.h>

// From an entry to its call, on a busy machine.
#define CALL_DELAY (2 * NS_PER_SECOND)

struct undoing {
	struct repair repair;
	const struct plan *plan;
	struct map blocked;  // paths of steps that failed
	struct map above;    // the directories that hold them
	struct map restored; // from a file's identity to the entry that brought it back
};

static bool is_that_file(const struct statx *status, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	if (!kept_has_inode(kept, status))
		return false;
	// Numbers are reused at once. A directory's time moves with its contents, but not its
	// birth.
	return sys_nanoseconds(status->stx_mtime) == entry->mtime ||
	       (S_ISDIR(status->stx_mode) && S_ISDIR(entry->mode) &&
		(!(status->stx_mask & STATX_BTIME) ||
		 sys_nanoseconds(status->stx_btime) < entry->time - FILE_TIME_LAG));
}

// If the entry was the last change to its directory, the directory gets its time back too.
static void rewind_directory(const char *path, const struct statx *before,
			     const struct entry *entry)
{
	int64_t mtime = sys_nanoseconds(before->stx_mtime);
	int directory;

	if (mtime < entry->folder_mtime || mtime > entry->time + CALL_DELAY)
		return;
	directory = path_open_dir(AT_FDCWD, path, path_dir_length(path));
	sys_set_mtime(directory, ".", entry->folder_mtime);
	sys_close(directory);
}

static int note_restored(struct undoing *undoing, const struct kept *kept)
{
	return map_set(&undoing->restored, writers_key(kept->entry.device, kept->entry.inode),
		       (uintptr_t)kept);
}

// An attempt that was cut short may have brought back one name of a file and not the next.
static void recall_restored(struct undoing *undoing)
{
	for (size_t i = 0; i < undoing->plan->count; i++) {
		const struct operation *operation = undoing->plan->operations[i];

		for (size_t j = operation->count; j-- > 0;)
			if (operation->entries[j].state == KEPT_UNDONE &&
			    operation->entries[j].kind == RECORD_REMOVE)
				note_restored(undoing, &operation->entries[j]);
	}
}

// A name of a file that had several was kept as a copy. If the file itself is back, link to it.
static void rejoin_twin(struct undoing *undoing, const struct kept *kept)
{
	const struct kept *back = (const struct kept *)(uintptr_t)map_get(
		&undoing->restored, writers_key(kept->entry.device, kept->entry.inode));
	const char *twin = back ? back->entry.path : NULL;
	char name[NAME_MAX + sizeof(BLOB_TWIN)];
	struct statx status;
	struct blob blob;

	if (!twin || path_stat(twin, &status) < 0 || !is_that_file(&status, kept) ||
	    blob_find(&blob, undoing->plan->settings->root, kept, "") < 0)
		return;
	snprintf(name, sizeof(name), "%s" BLOB_TWIN, blob.name);
	if (blob_equals(&blob, AT_FDCWD, twin, &status))
		sys_link(AT_FDCWD, twin, blob.dirfd, name);
	blob_close(&blob);
}

// Leaves zeros if it is missing.
static void stat_directory(const char *path, struct statx *status)
{
	int directory = path_open_dir(AT_FDCWD, path, path_dir_length(path));

	if (sys_stat(directory, "", status) < 0)
		*status = (struct statx){ 0 };
	sys_close(directory);
}

static int undo_loss(struct undoing *undoing, size_t step)
{
	struct kept kept = *undoing->plan->entries[step];
	const struct entry *entry = &kept.entry;
	struct repair *repair = &undoing->repair;
	struct statx directory;

	if (kept.kind == RECORD_REMOVE && S_ISREG(entry->mode) && entry->flags & ENTRY_COPY) {
		rejoin_twin(undoing, &kept);
		kept.entry.flags |= ENTRY_TWIN;
	}
	stat_directory(entry->path, &directory);
	if (putback_entry(repair, &kept, entry->path, PUTBACK_TAKE) < 0)
		return -1;
	if (kept.kind == RECORD_REMOVE)
		rewind_directory(entry->path, &directory, entry);
	return note_restored(undoing, undoing->plan->entries[step]);
}

// Finds where an entry's file went, in keep->to. Its path must still be the real one.
static bool find_destination(struct repair *repair, const struct entry *entry)
{
	struct place *to = &repair->keep->to;

	return place_find(to, AT_FDCWD, entry->detail) == 0 && to->exists &&
	       strcmp(to->path.bytes, entry->detail) == 0;
}

static int exchange(struct repair *repair, const struct place *a, const struct place *b)
{
	struct loans *loans = &repair->loans;

	loan_follow(loans, loan_take(loans, a->dirfd, a->name), b->dirfd, b->name);
	loan_follow(loans, loan_take(loans, b->dirfd, b->name), a->dirfd, a->name);
	return sys_rename(a->dirfd, a->name, b->dirfd, b->name, RENAME_EXCHANGE);
}

static int move_back(struct repair *repair, enum record_kind kind)
{
	struct keep *keep = repair->keep;
	struct place *from = &keep->from, *to = &keep->to;
	struct record record = keep_describe(keep, kind, to);
	const struct settings *settings = repair->author.settings;
	int result;

	errno = REPAIR_PROTECTED;
	if (protect_covers(settings, to->path.bytes) ||
	    protect_lies_below(settings, to->path.bytes))
		return -1;
	record.entry.detail = from->path.bytes;
	keep_begin(keep);
	if (keep_record(keep, &record) < 0)
		return -1;
	loan_take(&repair->loans, to->dirfd, "");
	result = kind == RECORD_MOVE ? repair_move_here(repair, to->dirfd, to->name)
				     : exchange(repair, to, from);
	if (result < 0)
		keep_cancel(keep);
	repair->totals.moved += result == 0;
	return result;
}

static int undo_move(struct repair *repair, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	const struct place *to = &repair->keep->to;
	struct statx source, directory;
	bool occupied = path_stat(entry->path, &source) == 0;
	bool arrived = find_destination(repair, entry);

	// Either the rename failed, or it has been undone already.
	if (occupied &&
	    (!arrived || (is_that_file(&source, kept) && !sys_same_inode(&source, &to->status))))
		return 0;
	errno = ENOENT;
	if (!arrived)
		return entry->flags & ENTRY_SCRATCH ? 0 : -1;
	if (repair_enter(repair, entry->path) < 0)
		return -1;
	directory = repair->keep->from.parent;
	if (occupied && S_ISREG(to->status.stx_mode) &&
	    repair_clear_logs(repair, to->dirfd, to->name, entry->time, LOGS_SUCCESSOR) < 0)
		return -1;
	// Clearing the way would take the thing itself along.
	errno = EEXIST;
	if (path_within(entry->detail, entry->path) || repair_clear(repair) < 0 ||
	    move_back(repair, RECORD_MOVE) < 0)
		return -1;
	rewind_directory(entry->path, &directory, entry);
	return 0;
}

// An exchange looks the same done and undone, so a note made beforehand tells which.
static int undo_exchange(struct repair *repair, const struct kept *kept)
{
	const struct place *from = &repair->keep->from;

	if (repair_enter(repair, kept->entry.path) < 0)
		return -1;
	if (from->exists && (is_that_file(&from->status, kept) ||
			     (kept->undoing && kept->undoing != from->status.stx_ino)))
		return 0;
	if (!from->exists)
		return undo_move(repair, kept);
	if (!find_destination(repair, &kept->entry)) {
		errno = ENOENT;
		return -1;
	}
	if (repair_note(repair, kept, RECORD_UNDOING,
			(struct note){ .inode = from->status.stx_ino }) < 0)
		return -1;
	return move_back(repair, RECORD_EXCHANGE);
}

// The entry has a blob only if the directory had any attributes.
static int undo_attributes(struct repair *repair, const struct kept *kept)
{
	return kept->entry.flags & ENTRY_COPY
		       ? putback_entry(repair, kept, kept->entry.path, PUTBACK_TAKE)
		       : attributes_strip(repair);
}

// What an undo has put somewhere, and a change of mode.
static int undo_in_place(struct repair *repair, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	struct place *place = &repair->keep->from;
	struct statx status;
	bool same_type;

	if (path_stat(entry->path, &status) < 0 && errno != EACCES)
		return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
	if (repair_enter(repair, entry->path) < 0)
		return -1;
	same_type = (place->status.stx_mode & S_IFMT) == (entry->mode & S_IFMT);
	if (kept->kind == RECORD_ALTER && entry->flags & ENTRY_REPLACED)
		return same_type ? undo_attributes(repair, kept) : 0;
	if (kept->kind == RECORD_ALTER)
		return same_type ? repair_alter(repair, (uid_t)entry->uid, (gid_t)entry->gid,
						(mode_t)entry->mode)
				 : 0;
	// A directory that was made empty stays for whatever is new in it.
	if (kept_is_bare_directory(kept) && (!same_type || place_has_contents(place)))
		return 0;
	return repair_clear(repair);
}

static int undo_step(struct undoing *undoing, size_t step)
{
	const struct kept *kept = undoing->plan->entries[step];

	if (repair_check_volume(&undoing->repair, &kept->entry) < 0)
		return -1;
	switch (kept->kind) {
	case RECORD_MOVE:
		return undo_move(&undoing->repair, kept);
	case RECORD_EXCHANGE:
		return undo_exchange(&undoing->repair, kept);
	case RECORD_CREATE:
	case RECORD_ALTER:
		return undo_in_place(&undoing->repair, kept);
	default:
		return undo_loss(undoing, step);
	}
}

static bool is_blocked(const struct undoing *undoing, const char *path)
{
	struct prefix prefix = PREFIXES_OF(path);

	if (undoing->blocked.count == 0 || !*path)
		return false;
	while (prefix_next(&prefix))
		if (map_get(&undoing->blocked, prefix.hash))
			return true;
	return map_get(&undoing->above, prefix.hash);
}

// Were an earlier step to go ahead, the next attempt would lay the later version over it, or put
// it in a directory that has been moved away.
static void block(struct undoing *undoing, const char *path)
{
	for (struct prefix prefix = PREFIXES_OF(path); prefix_next(&prefix);)
		map_set(*prefix.rest ? &undoing->above : &undoing->blocked, prefix.hash, 1);
}

static void take_step(struct undoing *undoing, size_t step)
{
	const struct kept *kept = undoing->plan->entries[step];
	const struct entry *entry = &kept->entry;
	struct repair *repair = &undoing->repair;
	bool pending = is_blocked(undoing, entry->path) || is_blocked(undoing, entry->detail);
	int result = pending ? -1 : undo_step(undoing, step);

	// Before the note, after which there may be no next attempt to repay what is owed.
	repair_leave(repair);
	place_close(&repair->keep->to);
	if (pending) {
		repair->totals.problems++;
	} else if (result < 0 || repair_note(repair, kept, RECORD_UNDONE, (struct note){ 0 }) < 0) {
		pending = errno != ENOENT;
		repair_report(repair, entry->path, errno);
	}
	if (pending) {
		block(undoing, entry->path);
		block(undoing, entry->detail);
	}
}

int undo(const struct plan *plan, const struct observer *observer, struct outcome *totals)
{
	const struct operation *subject = plan->entries[0]->operation;
	struct undoing undoing = { .plan = plan };
	char command[64], id[ID_SIZE];

	snprintf(command, sizeof(command), "belay undo %s%s", id_format(id, subject->id),
		 plan->count > 1 ? " ..." : "");
	if (repair_begin(&undoing.repair, plan->settings, subject, command, observer) < 0)
		return -1;
	recall_restored(&undoing);
	for (size_t step = 0; step < plan->entry_count; step++) {
		repair_progress(&undoing.repair, step, plan->entry_count);
		if (!(plan->entries[step]->entry.flags & ENTRY_REMOTE))
			take_step(&undoing, step);
	}
	*totals = repair_end(&undoing.repair);
	map_clear(&undoing.blocked);
	map_clear(&undoing.above);
	map_clear(&undoing.restored);
	return 0;
}
