// SPDX-License-Identifier: MIT
// A file in the tree that has a name outside it, or is open for writing, would go on changing in
// the trash. After the rename, such a file is replaced there by a copy of its own, and a `linked`
// note lets an undo join it again. A shim leaves the harder cases to a removal file by file.
#include "backends/trash/discard.h"

#include "backends/trash/journal/kept.h"
#include "backends/trash/keep/openers.h"
#include "backends/trash/keep/protect.h"
#include "backends/trash/keep/room.h"
#include "backends/trash/keep/scratch.h"
#include "backends/trash/keep/versions.h"
#include "backends/trash/undo/writers.h"
#include "common/map.h"
#include "common/path.h"
#include "common/sys.h"
#include "common/walk.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// Past this many files, listing every process's descriptors is cheaper than asking about each.
#define MOST_PROBED 500
// The bytes of hard-linked files worth copying inside a tree. A file that is kept on its own can
// share an earlier copy, so that a row of snapshots costs one copy in all.
#define MOST_LINKED_BYTES ((uint64_t)8 * 1024 * 1024)

// A search of /proc takes as long as that of a thousand files. So that `rm -r *` does not make one
// for each operand, it holds for this many times as long as it took.
#define OCCUPANCY_LIFETIME 8

// The directories that processes stand in, or hold open. Only the shims ask, in their one thread.
static struct occupancy {
	struct map directories;
	int64_t expires;
} stood_in, held_open;

struct survey {
	struct keep *keep;
	const struct place *top;
	enum discard_check checks;
	uid_t uid;
	bool scratch_tree; // by its own name, so that nothing in it needs a closer look
	bool precious;
	uint64_t files, size, disk;
	struct map names; // of files with several: how many are in the tree
	struct map open;  // for writing
	bool listed_open;
	uint64_t shared; // files that need a copy
	// Of files with a name outside the tree.
	uint64_t linked_bytes, linked_scratch_bytes;
	bool was_overwritten; // some file with several names, whose inode an undo must reach
	bool minds_open_directories;
	FILE *notes; // gathered for one write to the journal
};

static uint64_t key_of(const struct statx *status)
{
	return inode_key(sys_device(status), status->stx_ino);
}

static bool is_removable(const struct survey *survey, const struct walk_entry *entry)
{
	const struct statx *status = &entry->status;

	if (status->stx_attributes & SYS_FROZEN)
		return false;
	if (!S_ISDIR(status->stx_mode))
		return !(survey->checks & CHECK_WRITABLE) || S_ISLNK(status->stx_mode) ||
		       sys_access(entry->dirfd, entry->name, W_OK) == 0;
	return sys_same_mount(status, &survey->top->parent) &&
	       !(status->stx_mode & S_ISVTX && status->stx_uid != survey->uid) &&
	       sys_access(entry->dirfd, entry->name, R_OK | W_OK | X_OK) == 0;
}

static bool is_scratch(const struct survey *survey, const struct walk_entry *entry)
{
	struct text path = TEXT_OVER(survey->keep->journal.line);

	text_add(&path, survey->top->path.bytes);
	text_add(&path, entry->path);
	return scratch_matches(survey->keep->author->settings, path.bytes, &entry->status);
}

static int note_writers(struct survey *survey, const struct walk_entry *entry)
{
	const struct statx *status = &entry->status;
	uint64_t key = key_of(status);

	if (!survey->listed_open && survey->files > MOST_PROBED) {
		writers_list(&survey->open);
		survey->listed_open = true;
	}
	if (survey->listed_open ? map_get(&survey->open, key)
				: openers_forbid_link(entry->dirfd, entry->name, status)) {
		survey->shared++;
		return map_set(&survey->open, key, 1);
	}
	return 0;
}

static int note_names(struct survey *survey, const struct walk_entry *entry)
{
	const struct statx *status = &entry->status;
	uint64_t key = key_of(status), names = map_get(&survey->names, key) + 1;
	bool scratch = survey->scratch_tree || is_scratch(survey, entry);
	uint64_t *bytes = scratch ? &survey->linked_scratch_bytes : &survey->linked_bytes;

	if (names == 1) {
		survey->shared++;
		*bytes += status->stx_blocks * 512;
		if (!scratch && versions_was_changed(survey->keep->author->settings->root, status))
			survey->was_overwritten = true;
	} else if (names == status->stx_nlink) {
		survey->shared--;
		*bytes -= MIN(*bytes, status->stx_blocks * 512);
	}
	return map_set(&survey->names, key, names);
}

static int note_working_directory(const char *name, uint64_t inode, void *context)
{
	char buffer[NAME_MAX + 16];
	struct text path = TEXT_OVER(buffer);
	struct statx status;

	(void)inode;
	text_add(&path, "/proc/");
	text_add(&path, name);
	text_add(&path, "/cwd");
	// A process may stand on a network volume that does not answer.
	if (*name < '1' || *name > '9' ||
	    SYS(statx, AT_FDCWD, (long)buffer, AT_STATX_DONT_SYNC, STATX_INO, (long)&status) < 0)
		return 0;
	return map_set(context, key_of(&status), 1);
}

// A process would move into the trash with the tree that it stands in, and go on working there.
static void list_working_directories(struct map *directories)
{
	char listing[8192];
	int proc = sys_open(AT_FDCWD, "/proc", O_RDONLY | O_DIRECTORY, 0);

	sys_list(proc, listing, sizeof(listing), note_working_directory, directories);
	sys_close(proc);
}

static void refresh(struct occupancy *occupancy, void (*list)(struct map *directories))
{
	int64_t start = sys_uptime();

	if (start < occupancy->expires)
		return;
	map_clear(&occupancy->directories);
	list(&occupancy->directories);
	occupancy->expires = start + OCCUPANCY_LIFETIME * (sys_uptime() - start);
}

static bool is_occupied(const struct survey *survey, const struct statx *status)
{
	return (survey->checks && map_get(&stood_in.directories, key_of(status))) ||
	       (survey->minds_open_directories && map_get(&held_open.directories, key_of(status)));
}

static int survey_entry(const struct walk_entry *entry, void *context)
{
	struct survey *survey = context;
	const struct statx *status = &entry->status;

	// The rename would carry a mounted volume, a process or a store into the trash.
	if (status->stx_attributes & STATX_ATTR_MOUNT_ROOT || is_occupied(survey, status) ||
	    store_is_volume_name(entry->name)) {
		errno = EBUSY;
		return -1;
	}
	if (survey->checks && !is_removable(survey, entry)) {
		errno = EPERM;
		return -1;
	}
	survey->disk += status->stx_blocks * 512;
	if (survey->scratch_tree && scratch_predates(status, &survey->top->status) &&
	    !is_scratch(survey, entry)) {
		survey->scratch_tree = false;
		survey->precious = true;
	}
	if (S_ISDIR(status->stx_mode)) {
		if (!survey->checks && sys_access(entry->dirfd, entry->name, R_OK | X_OK) < 0)
			return WALK_PAST;
		return WALK_ON;
	}
	survey->files++;
	survey->size += status->stx_size;
	if (S_ISREG(status->stx_mode) && status->stx_nlink > 1 && note_names(survey, entry) < 0)
		return -1;
	if (survey->scratch_tree)
		return WALK_ON;
	if (!survey->precious)
		survey->precious = !is_scratch(survey, entry);
	return S_ISREG(status->stx_mode) ? note_writers(survey, entry) : WALK_ON;
}

static bool needs_own_copy(const struct survey *survey, const struct walk_entry *entry)
{
	const struct statx *status = &entry->status;
	uint64_t names = map_get(&survey->names, key_of(status));

	if (!S_ISREG(status->stx_mode) ||
	    (!map_get(&survey->open, key_of(status)) && (names == 0 || names == status->stx_nlink)))
		return false;
	if (is_scratch(survey, entry))
		return names > 0 && survey->linked_scratch_bytes <= MOST_LINKED_BYTES;
	// Undoing an earlier overwrite must reach the file's other names, so that link stays.
	return status->stx_nlink == 1 ||
	       !versions_was_changed(survey->keep->author->settings->root, status);
}

static void note_link(struct survey *survey, const struct walk_entry *entry)
{
	struct keep *keep = survey->keep;
	const struct note note = { keep_last_receipt(keep)->record.entry.id,
				   .inode = entry->status.stx_ino, .path = entry->path };
	struct text line = TEXT_OVER(keep->journal.line);
	uint64_t key = key_of(&entry->status), names = map_get(&survey->names, key);

	if (names == 0)
		return;
	map_set(&survey->names, key, names - 1);
	record_encode(&(struct record){ RECORD_LINKED, .note = note }, &line);
	if (survey->notes && !line.overflowed)
		fputs(line.bytes, survey->notes);
}

// Where no copy can be made, the file stays as it is: still kept.
static int copy_if_shared(const struct walk_entry *entry, void *context)
{
	struct survey *survey = context;
	struct keep *keep = survey->keep;
	const struct receipt *receipt = &keep->receipts[keep->receipt_count - 1];
	char part[BLOB_PATH_SIZE];
	struct statx directory;

	if (!needs_own_copy(survey, entry) || sys_stat(entry->dirfd, "", &directory) < 0)
		return WALK_ON;
	store_blob_path(part, receipt->op, receipt->record.entry.id, BLOB_PART);
	if (copy_entry(entry->dirfd, entry->name, receipt->store.fd, part,
		       keep->author->settings->max_copy, &keep->copy) < 0)
		return WALK_ON;
	if (sys_rename(receipt->store.fd, part, entry->dirfd, entry->name, 0) < 0)
		sys_unlink(receipt->store.fd, part, 0);
	else
		note_link(survey, entry);
	sys_set_mtime(entry->dirfd, ".", sys_nanoseconds(directory.stx_mtime));
	return WALK_ON;
}

static void unshare_files(struct survey *survey)
{
	struct keep *keep = survey->keep;
	struct receipt *receipt = &keep->receipts[keep->receipt_count - 1];
	char blob[BLOB_PATH_SIZE];
	struct text notes = { 0 };

	survey->notes = open_memstream(&notes.bytes, &notes.length);
	receipt->store.fd = keep_open_store(keep, receipt);
	walk(receipt->store.fd, store_blob_path(blob, receipt->op, receipt->record.entry.id, ""),
	     &(struct walker){ .enter = copy_if_shared, .context = survey });
	sys_close(receipt->store.fd);
	if (survey->notes && fclose(survey->notes) == 0 && notes.length > 0)
		journal_add_lines(keep->author->settings->root, receipt->op, &notes,
				  keep->journal.path);
	free(notes.bytes);
}

static bool holds_exempt_paths(const struct settings *settings, const char *path)
{
	FOR_EACH_LISTED (excluded, settings->exclude)
		if (path_within(path, excluded) || path_within(excluded, path))
			return true;
	return false;
}

int discard_tree(struct keep *keep, const struct place *place, enum discard_check checks)
{
	const struct settings *settings = keep->author->settings;
	struct record record = keep_describe(keep, RECORD_REMOVE, place);
	struct survey survey = { keep, place, checks, (uid_t)SYS(geteuid, 0),
				 .scratch_tree = record.entry.flags & ENTRY_SCRATCH };
	int result = -1;

	survey.minds_open_directories = checks && !survey.scratch_tree;
	if (checks)
		refresh(&stood_in, list_working_directories);
	if (survey.minds_open_directories)
		refresh(&held_open, writers_list_directories);
	errno = EPERM;
	if (protect_covers(settings, place->path.bytes) ||
	    protect_lies_below(settings, place->path.bytes) ||
	    (checks && (holds_exempt_paths(settings, place->path.bytes) || place->pseudo)) ||
	    walk(place->dirfd, place->name,
		 &(struct walker){ .enter = survey_entry, .context = &survey }) < 0)
		goto done;
	if (survey.precious)
		record.entry.flags &= ~(uint64_t)ENTRY_SCRATCH;
	errno = EBUSY;
	if (checks && (survey.was_overwritten || survey.linked_bytes > MOST_LINKED_BYTES))
		goto done;
	record.entry.flags |=
		ENTRY_TREE | (survey.files > 0 && !survey.precious ? ENTRY_SCRATCH : 0);
	record.entry.files = survey.files;
	record.entry.size = survey.size;
	record.entry.disk = survey.disk;
	if (room_is_wanted(keep, place, &record.entry)) {
		errno = ENOSPC;
		goto done;
	}
	keep_forget_paths(keep);
	result = keep_by_moving(keep, place, &record);
	if (result == 0 && survey.shared > 0)
		unshare_files(&survey);
done:
	map_clear(&survey.names);
	map_clear(&survey.open);
	return result;
}
