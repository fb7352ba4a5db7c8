// SPDX-License-Identifier: MIT
// How a repair reaches a place, and the recorded changes that it makes there.
#include "backends/trash/undo/repair.h"

#include "backends/trash/journal/prefix.h"
#include "backends/trash/keep/protect.h"
#include "common/path.h"

int repair_move_here(struct repair *repair, int dirfd, const char *name)
{
	const struct place *place = &repair->keep->from;
	// A directory that changes parents has its ".." rewritten.
	size_t loan = loan_take(&repair->loans, dirfd, name);
	struct statx status;
	int result;

	loan_follow(&repair->loans, loan, place->dirfd, place->name);
	result = sys_rename(dirfd, name, place->dirfd, place->name, RENAME_NOREPLACE);
	// NFS has no RENAME_NOREPLACE.
	if (result < 0 && errno == EINVAL && sys_stat(place->dirfd, place->name, &status) < 0)
		result = sys_rename(dirfd, name, place->dirfd, place->name, 0);
	loan_repay(&repair->loans, loan, result == 0 ? place->dirfd : dirfd,
		   result == 0 ? place->name : name);
	return result;
}

static void close_place(struct repair *repair)
{
	loan_repay(&repair->loans, repair->directory_loan, repair->keep->from.dirfd, "");
	repair->directory_loan = 0;
	place_close(&repair->keep->from);
}

void repair_leave(struct repair *repair)
{
	close_place(repair);
	loans_settle(&repair->loans);
}

// Makes a name in an open directory the place to work on. Closes the directory.
static int enter_at(struct repair *repair, int directory, const char *name)
{
	size_t loan;
	int result;

	close_place(repair);
	loan = loan_take(&repair->loans, directory, "");
	result = place_find(&repair->keep->from, directory, name);
	if (result == 0)
		repair->directory_loan = loan;
	else
		loan_repay(&repair->loans, loan, directory, "");
	sys_close(directory);
	return result;
}

void repair_use_modes(struct repair *repair, struct entries *entries)
{
	map_clear(&repair->directories);
	repair->modes_from = entries;
	repair->modes_learnt = false;
}

static void learn_modes(struct repair *repair)
{
	for (size_t number = 1; number <= repair->modes_from->count; number++) {
		const struct kept kept = entries_read(repair->modes_from, number, NULL);

		if (kept.kind == RECORD_REMOVE && S_ISDIR(kept.entry.mode))
			map_set(&repair->directories, hash_of_string(kept.entry.path), number);
	}
	repair->modes_learnt = true;
}

// By the entry that removed the directory, or else the nearest tree that held it. 0 if none did.
static mode_t mode_for_missing(struct repair *repair, const char *path)
{
	const char *root = repair->author.settings->root;
	mode_t mode = 0;

	if (repair->modes_from && !repair->modes_learnt)
		learn_modes(repair);
	for (struct prefix prefix = PREFIXES_OF(path); prefix_next(&prefix);) {
		uint64_t number = map_get(&repair->directories, prefix.hash);
		struct statx status;
		struct kept kept;

		if (!number)
			continue;
		kept = entries_read(repair->modes_from, number, NULL);
		if (!*prefix.rest)
			mode = (mode_t)kept.entry.mode;
		else if (blob_stat(root, &kept, prefix.rest, &status) == 0 &&
			 S_ISDIR(status.stx_mode))
			mode = status.stx_mode;
	}
	return mode;
}

// A recorded path had no links in it, so one that is there now stands in the way.
static int enter_step_by_step(struct repair *repair, const char *path)
{
	struct place *place = &repair->keep->from;
	int directory = sys_open(AT_FDCWD, "/", O_PATH, 0);

	while (directory >= 0) {
		char buffer[NAME_MAX + 2];
		struct text name = TEXT_OVER(buffer);

		text_add_bytes(&name, path + 1, strcspn(path + 1, "/"));
		path += name.length + 1;
		if (enter_at(repair, directory, buffer) < 0)
			return -1;
		if (!*path)
			return 0;
		if (!S_ISDIR(place->status.stx_mode) &&
		    repair_make_directory(repair, mode_for_missing(repair, place->path.bytes)) < 0)
			return -1;
		directory =
			sys_open(place->dirfd, place->name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
	}
	return -1;
}

int repair_enter(struct repair *repair, const char *path)
{
	struct place *place = &repair->keep->from;
	int found;

	close_place(repair);
	if (*path != '/' || protect_covers(repair->author.settings, path)) {
		errno = REPAIR_PROTECTED;
		return -1;
	}
	// A repair moves a directory only from a place above it, so its path holds until then.
	if (place->path.length > 0 && place->parent_length == path_dir_length(path) &&
	    strncmp(place->path.bytes, path, place->parent_length) == 0)
		place->trusted_since = 0;
	found = place_find(place, AT_FDCWD, path);
	place->trusted_since = INT64_MAX;
	if (found < 0 || strcmp(place->path.bytes, path) != 0)
		return enter_step_by_step(repair, path);
	if ((place->parent.stx_mode & S_IRWXU) != S_IRWXU)
		repair->directory_loan = loan_take(&repair->loans, place->dirfd, "");
	return 0;
}

static int record_change(struct repair *repair, const struct record *record)
{
	keep_begin(repair->keep);
	return repair->staging ? 0 : keep_record(repair->keep, record);
}

int repair_announce(struct repair *repair, const struct statx *status, uint64_t flags,
		    uint64_t files)
{
	struct place *place = &repair->keep->from;
	struct statx actual = place->status;
	struct record record;

	place->status = *status;
	record = keep_describe(repair->keep, RECORD_CREATE, place);
	place->status = actual;
	record.entry.flags |= flags;
	record.entry.files = files;
	record.entry.device = sys_device(&place->parent);
	return record_change(repair, &record);
}

// It never bears its name without its mode.
static int make_directory(struct repair *repair, mode_t mode)
{
	const struct place *place = &repair->keep->from;
	const char *staged = REPAIR_STAGING "-folder";

	if (!mode)
		return (int)SYS(mkdirat, place->dirfd, (long)place->name, ACCESSPERMS);
	copy_remove(place->dirfd, staged, S_IFDIR);
	if (sys_mkdir(place->dirfd, staged, mode & ALLPERMS) < 0)
		return -1;
	if (repair_move_here(repair, place->dirfd, staged) == 0)
		return 0;
	copy_remove(place->dirfd, staged, S_IFDIR);
	return -1;
}

int repair_make_directory(struct repair *repair, mode_t mode)
{
	struct place *place = &repair->keep->from;

	if (S_ISDIR(place->status.stx_mode))
		return 0;
	if (repair_clear(repair) < 0 ||
	    repair_announce(repair, &(struct statx){ .stx_mode = S_IFDIR }, 0, 0) < 0)
		return -1;
	if (make_directory(repair, mode) < 0) {
		keep_cancel(repair->keep);
		return -1;
	}
	repair->totals.directories++;
	return place_refresh(place);
}

int repair_alter(struct repair *repair, uid_t uid, gid_t gid, mode_t mode)
{
	struct place *place = &repair->keep->from;
	const struct statx *status = &place->status;
	struct record record = keep_describe(repair->keep, RECORD_ALTER, place);

	if (status->stx_uid == uid && status->stx_gid == gid && status->stx_mode == mode)
		return 0;
	if (record_change(repair, &record) < 0)
		return -1;
	// Only root may give it away, and only its owner may change it at all.
	if (SYS(fchownat, place->dirfd, (long)place->name, uid, gid, AT_SYMLINK_NOFOLLOW) < 0)
		SYS(fchownat, place->dirfd, (long)place->name, -1, gid, AT_SYMLINK_NOFOLLOW);
	if (!S_ISLNK(mode) && sys_chmod(place->dirfd, place->name, mode) < 0 && errno != EPERM &&
	    errno != ENOTSUP) {
		keep_cancel(repair->keep);
		return -1;
	}
	return place_refresh(place);
}

int repair_set_time(struct repair *repair, int64_t mtime)
{
	struct place *place = &repair->keep->from;
	struct record record = keep_describe(repair->keep, RECORD_ALTER, place);

	record.entry.flags |= ENTRY_TIMES;
	if (record.entry.mtime == mtime)
		return 0;
	if (record_change(repair, &record) < 0)
		return -1;
	// Only its owner may give it any time but the present.
	if (sys_set_mtime(place->dirfd, place->name, mtime) < 0)
		keep_cancel(repair->keep);
	return 0;
}
