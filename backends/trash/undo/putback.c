// SPDX-License-Identifier: MIT
#include "backends/trash/undo/putback.h"

#include "backends/trash/undo/rewrite.h"
#include "common/path.h"

bool putback_is_version(const struct blob *blob, int dirfd, const char *name, struct statx status)
{
	status.stx_mtime = blob->status.stx_mtime;
	return blob_equals(blob, dirfd, name, &status);
}

void putback_drop_changed_twin(struct repair *repair, const struct kept *kept)
{
	char buffer[BLOB_PATH_SIZE];
	const char *twin = blob_twin_name(buffer, &kept->entry);
	struct statx status;
	struct blob blob;

	if (!blob_may_have_twin(kept) ||
	    blob_find_cached(&blob, repair->author.settings->root, kept, &repair->blobs) < 0)
		return;
	if (sys_stat(blob.dirfd, twin, &status) == 0) {
		// A new mode is no reason to leave the agent's bytes under the other names.
		status.stx_mode = blob.status.stx_mode;
		if (!putback_is_version(&blob, blob.dirfd, twin, status))
			sys_unlink(blob.dirfd, twin, 0);
	}
	blob_close(&blob);
}

static int put_twin(struct repair *repair, const struct blob *blob, const struct kept *kept,
		    const char *path)
{
	struct merge merge = { repair, path, PUTBACK_TAKE, .kept = kept };
	char name[BLOB_PATH_SIZE];

	return merge_run(&merge, blob->dirfd, blob_twin_name(name, &kept->entry)) < 0 &&
			       errno != ENOENT
		       ? -1
		       : 0;
}

static int put_blob(struct repair *repair, const struct kept *kept, struct blob *blob,
		    const char *path, enum putback_mode mode)
{
	const struct entry *entry = &kept->entry;
	// A redo may have handed back a copy in place of the file itself.
	bool is_copy =
		entry->flags & ENTRY_COPY || blob_is_copy(kept) ||
		(S_ISREG(entry->mode) && kept->redone_by && !kept_has_inode(kept, &blob->status));
	struct merge merge = {
		repair, path, mode, kept, .known_files = entry->files, .shared_copy = is_copy
	};
	int result = 0;

	// A chmod -R may have passed over the store.
	if (blob->status.stx_mode != entry->mode &&
	    !(entry->flags & ENTRY_COPY && blob->status.stx_uid != entry->uid) &&
	    (S_ISDIR(entry->mode) || (S_ISREG(entry->mode) && blob->status.stx_nlink == 1)) &&
	    sys_chmod(blob->dirfd, blob->name, (mode_t)entry->mode) == 0)
		blob->status.stx_mode = (uint16_t)entry->mode;
	if (mode == PUTBACK_TAKE && entry->flags & ENTRY_TREE)
		repair_drop_unfinished(repair, kept);
	if (mode == PUTBACK_TAKE && kept->kind == RECORD_OVERWRITE &&
	    (repair_enter(repair, path) < 0 ||
	     repair_clear_logs(repair, blob->dirfd, blob->name, entry->time, LOGS_WRITTEN) < 0))
		return -1;
	if (mode == PUTBACK_TAKE && entry->flags & ENTRY_TWIN)
		result = put_twin(repair, blob, kept, path);
	if (result == 0 && mode == PUTBACK_TAKE &&
	    (kept->kind == RECORD_OVERWRITE || entry->flags & ENTRY_TWIN))
		result = rewrite_file(repair, kept, blob, path);
	if (result == 0)
		result = merge_run(&merge, blob->dirfd, blob->name);
	return result < 0 ? -1 : 0;
}

static int put_bare_directory(struct repair *repair, const struct entry *entry, const char *path)
{
	struct place *place = &repair->keep->from;

	if (repair_enter(repair, path) < 0 || repair_make_directory(repair, 0) < 0)
		return -1;
	if (!place_has_contents(place)) {
		int fd =
			sys_open(place->dirfd, place->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);

		copy_disinherit(fd);
		sys_close(fd);
		sys_set_mtime(place->dirfd, place->name, entry->mtime);
	}
	return repair_alter(repair, (uid_t)entry->uid, (gid_t)entry->gid, (mode_t)entry->mode);
}

// A pipe holds nothing, so its entry is all that is kept.
static int put_pipe(struct repair *repair, const struct entry *entry, const char *path)
{
	struct place *place = &repair->keep->from;

	if (repair_enter(repair, path) < 0)
		return -1;
	if (!S_ISFIFO(place->status.stx_mode)) {
		if (repair_clear(repair) < 0 ||
		    repair_announce(repair, &(struct statx){ .stx_mode = S_IFIFO }, 0, 1) < 0)
			return -1;
		if (SYS(mknodat, place->dirfd, (long)place->name, S_IFIFO) < 0) {
			keep_cancel(repair->keep);
			return -1;
		}
		sys_set_mtime(place->dirfd, place->name, entry->mtime);
		repair->totals.restored++;
	}
	if (place_refresh(place) < 0)
		return -1;
	return repair_alter(repair, (uid_t)entry->uid, (gid_t)entry->gid, (mode_t)entry->mode);
}

static bool looks_as_it_did(const struct statx *status, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	if ((status->stx_mode ^ entry->mode) & S_IFMT)
		return false;
	if (S_ISDIR(entry->mode) || (kept->kind == RECORD_REMOVE && kept_has_inode(kept, status) &&
				     !kept_is_older_than(kept, status)))
		return true;
	return status->stx_size == entry->size &&
	       sys_nanoseconds(status->stx_mtime) == entry->mtime;
}

// Nothing is amiss if the keeping was cut short, and with it the call, or if an earlier attempt to
// put it back was, just before its note. Otherwise the blob has been lost, which must be said.
static int do_without_blob(struct repair *repair, const struct kept *kept, const char *path)
{
	const struct entry *entry = &kept->entry;
	bool cut_short = repair_drop_unfinished(repair, kept);
	struct statx status;

	if (path_stat(path, &status) < 0)
		return cut_short ? 0 : -1;
	if (!cut_short && !looks_as_it_did(&status, kept)) {
		errno = ENOENT;
		return -1;
	}
	// The kill may have come while it was made readable for copying.
	if (entry->mode & S_IRUSR || status.stx_mode != (entry->mode | S_IRUSR))
		return 0;
	return repair_enter(repair, path) < 0
		       ? -1
		       : repair_alter(repair, status.stx_uid, status.stx_gid, (mode_t)entry->mode);
}

int putback_entry(struct repair *repair, const struct kept *kept, const char *path,
		  enum putback_mode mode)
{
	const struct entry *entry = &kept->entry;
	struct blob blob;
	int result;

	if (kept_is_bare_directory(kept) && !(entry->flags & ENTRY_COPY))
		return put_bare_directory(repair, entry, path);
	if (S_ISFIFO(entry->mode))
		return put_pipe(repair, entry, path);
	result = blob_find_cached(&blob, repair->author.settings->root, kept, &repair->blobs);
	if (result < 0 && mode == PUTBACK_TAKE && errno == ENOENT)
		return do_without_blob(repair, kept, path);
	if (result < 0 && mode == PUTBACK_TAKE && errno == ENOSPC && kept->kind == RECORD_OVERWRITE)
		return rewrite_blocks(repair, kept, path);
	if (result < 0)
		return -1;
	result = blob_verify(&blob, repair->author.settings->root, kept);
	if (result == 0)
		result = put_blob(repair, kept, &blob, path, mode);
	blob_close(&blob);
	return result;
}

int putback_staged(struct repair *repair, const char *staged, const char *path)
{
	struct statx status;
	int directory;

	if (repair_enter(repair, path) < 0)
		return -1;
	directory = repair->keep->from.dirfd;
	if (sys_stat(directory, staged, &status) < 0 ||
	    repair_announce(repair, &status, ENTRY_TREE, repair->totals.restored) < 0)
		return -1;
	if (repair_move_here(repair, directory, staged) == 0)
		return 0;
	keep_cancel(repair->keep);
	return -1;
}
