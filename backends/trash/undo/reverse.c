// SPDX-License-Identifier: MIT
#include "backends/trash/undo/reverse.h"

#include "backends/trash/keep/protect.h"
#include "backends/trash/undo/attributes.h"
#include "backends/trash/undo/putback.h"
#include "backends/trash/undo/rewrite.h"
#include "common/path.h"

#include <stdio.h>
#include <stdlib.h>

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

// Leaves zeros if it is missing.
static void stat_directory(const char *path, struct statx *status)
{
	char *directory;

	*status = (struct statx){ 0 };
	if (asprintf(&directory, "%.*s.", (int)(path_name(path) - path), path) < 0)
		return;
	path_stat(directory, status);
	free(directory);
}

static int reverse_loss(struct repair *repair, struct kept kept, const char *path)
{
	struct statx directory;

	// A link to the file's other name may lie beside the copy; see links.h.
	if (blob_may_have_twin(&kept))
		kept.entry.flags |= ENTRY_TWIN;
	stat_directory(path, &directory);
	if (putback_entry(repair, &kept, path, PUTBACK_TAKE) < 0)
		return -1;
	if (kept.kind == RECORD_REMOVE)
		rewind_directory(path, &directory, &kept.entry);
	return 0;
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

static int reverse_move(struct repair *repair, const struct kept *kept)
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
static int reverse_exchange(struct repair *repair, const struct kept *kept)
{
	const struct place *from = &repair->keep->from;

	if (repair_enter(repair, kept->entry.path) < 0)
		return -1;
	if (from->exists && (is_that_file(&from->status, kept) ||
			     (kept->undoing && kept->undoing != from->status.stx_ino)))
		return 0;
	if (!from->exists)
		return reverse_move(repair, kept);
	if (!find_destination(repair, &kept->entry)) {
		errno = ENOENT;
		return -1;
	}
	if (repair_note(repair, kept, RECORD_UNDOING,
			(struct note){ .inode = from->status.stx_ino }) < 0)
		return -1;
	return move_back(repair, RECORD_EXCHANGE);
}

static int reverse_alteration(struct repair *repair, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	if (entry->flags & ENTRY_REPLACED)
		return attributes_revert(repair, kept);
	if (entry->flags & ENTRY_TIMES)
		return repair_set_time(repair, entry->mtime);
	return repair_alter(repair, (uid_t)entry->uid, (gid_t)entry->gid, (mode_t)entry->mode);
}

// What was made or changed where it lies. If it is gone, there is nothing to do.
static int reverse_in_place(struct repair *repair, const struct kept *kept, const char *path)
{
	struct place *place = &repair->keep->from;
	struct statx status;
	bool same_type;

	if (path_stat(path, &status) < 0 && errno != EACCES)
		return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
	if (repair_enter(repair, path) < 0)
		return -1;
	same_type = (place->status.stx_mode & S_IFMT) == (kept->entry.mode & S_IFMT);
	if (kept->kind == RECORD_ALTER)
		return same_type ? reverse_alteration(repair, kept) : 0;
	if (kept->kind == RECORD_APPEND)
		return rewrite_cut(repair, &kept->entry);
	// A directory that was made empty stays for whatever is new in it.
	if (kept_is_bare_directory(kept) && (!same_type || place_has_contents(place)))
		return 0;
	return repair_clear(repair);
}

int reverse_entry(struct repair *repair, const struct kept *kept, const char *path,
		  const char *detail)
{
	struct kept rename = *kept;

	if (repair_check_volume(repair, &kept->entry) < 0)
		return -1;
	rename.entry.path = path;
	rename.entry.detail = detail;
	switch (kept->kind) {
	case RECORD_MOVE:
		return reverse_move(repair, &rename);
	case RECORD_EXCHANGE:
		return reverse_exchange(repair, &rename);
	case RECORD_REMOVE:
	case RECORD_OVERWRITE:
		return reverse_loss(repair, *kept, path);
	default:
		return reverse_in_place(repair, kept, path);
	}
}
