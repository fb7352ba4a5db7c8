// SPDX-License-Identifier: MIT
#include "backends/trash/undo/rewrite.h"

#include "backends/trash/keep/preserve.h"
#include "backends/trash/undo/merge.h"

#include <sys/statvfs.h>

// Found out before the file is cut short. Returns false with ENOSPC.
static bool has_room(int fd, const struct statx *now, const struct statx *then)
{
	struct statvfs volume;

	if (then->stx_blocks <= now->stx_blocks || fstatvfs(fd, &volume) < 0 || !volume.f_blocks ||
	    (then->stx_blocks - now->stx_blocks) * 512 <= volume.f_bavail * volume.f_frsize)
		return true;
	errno = ENOSPC;
	return false;
}

// Even if its owner has taken away the right to write.
static int open_for_writing(const struct place *place)
{
	int fd = sys_open(place->dirfd, place->name, O_WRONLY | O_NOFOLLOW, 0);

	if (fd < 0 && errno == EACCES &&
	    sys_chmod(place->dirfd, place->name, place->status.stx_mode | S_IWUSR) == 0) {
		fd = sys_open(place->dirfd, place->name, O_WRONLY | O_NOFOLLOW, 0);
		sys_chmod(place->dirfd, place->name, place->status.stx_mode);
	}
	return fd;
}

int rewrite_cut(struct repair *repair, const struct entry *entry)
{
	struct keep *keep = repair->keep;
	struct place *place = &keep->from;
	struct record record = keep_describe(keep, RECORD_OVERWRITE, place);
	int fd, result = -1;

	if (!S_ISREG(place->status.stx_mode) || place->status.stx_size <= entry->size)
		return 0;
	fd = open_for_writing(place);
	keep_begin(keep);
	if (fd >= 0 && keep_by_copying(keep, place, &record, COPY_UNLIMITED) == 0)
		result = (int)SYS(ftruncate, fd, (long)entry->size);
	sys_close(fd);
	if (result < 0) {
		keep_cancel(keep);
		return -1;
	}
	sys_set_mtime(place->dirfd, place->name, entry->mtime);
	repair->totals.restored++;
	return 0;
}

static int rewrite(struct repair *repair, const struct blob *blob)
{
	struct keep *keep = repair->keep;
	struct place *place = &keep->from;
	struct record record = keep_describe(keep, RECORD_OVERWRITE, place);
	int from = copy_open_source(blob->dirfd, blob->name, &blob->status);
	int to = open_for_writing(place), result = -1;

	keep_begin(keep);
	if (from < 0 || to < 0 || keep_by_copying(keep, place, &record, COPY_UNLIMITED) < 0 ||
	    !has_room(to, &place->status, &blob->status) || SYS(ftruncate, to, 0) < 0) {
		keep_cancel(keep);
	} else if (copy_bytes(from, to, COPY_UNLIMITED) == 0) {
		SYS(fchmod, to, place->status.stx_mode | S_IWUSR);
		result = copy_metadata(from, to, &blob->status, &keep->copy);
	}
	sys_close(from);
	sys_close(to);
	return result;
}

// A later file may have been given its number, and the other names of that one are not ours.
static bool may_rewrite(const struct repair *repair, const struct kept *kept)
{
	const struct statx *status = &repair->keep->from.status;

	if (!S_ISREG(status->stx_mode))
		return false;
	if (status->stx_nlink == 1)
		return kept_has_inode(kept, status);
	return inode_ref_matches(inode_ref_of(&kept->entry), status) ||
	       inodes_include(&repair->inodes, status);
}

int rewrite_file(struct repair *repair, const struct kept *kept, const struct blob *blob,
		 const char *path)
{
	struct place *place = &repair->keep->from;

	if (repair_enter(repair, path) < 0)
		return -1;
	loan_foresee(&repair->loans, blob->dirfd, blob->name);
	if (!may_rewrite(repair, kept) || merge_is_needless(repair, blob))
		return 0;
	// A rename needs no room, and is the way out of a full disk; but it mends only one name.
	if (rewrite(repair, blob) < 0)
		return (errno == ENOSPC || errno == EDQUOT) && place->status.stx_nlink > 1 ? -1 : 0;
	repair->totals.restored++;
	repair->totals.displaced++;
	sys_unlink(blob->dirfd, blob->name, 0);
	return 1;
}

static int patch(struct repair *repair, struct delta *version)
{
	struct keep *keep = repair->keep;
	struct place *place = &keep->from;
	struct record record = keep_describe(keep, RECORD_OVERWRITE, place);
	int fd = sys_open(place->dirfd, place->name, O_RDWR | O_NOFOLLOW, 0), result = -1;

	keep_begin(keep);
	if (fd >= 0 && has_room(fd, &place->status, &version->status) &&
	    keep_by_copying(keep, place, &record, COPY_UNLIMITED) == 0)
		result = delta_patch(version, fd, &keep->copy);
	sys_close(fd);
	return result;
}

int rewrite_blocks(struct repair *repair, const struct kept *kept, const char *path)
{
	const char *root = repair->author.settings->root;
	struct place *place = &repair->keep->from;
	struct delta version;
	int result;

	if (repair_enter(repair, path) < 0)
		return -1;
	errno = ENOSPC;
	if (!may_rewrite(repair, kept) || blob_open(&version, root, kept) < 0)
		return -1;
	result = blob_verify_version(&version, root, kept);
	if (result == 0)
		result = repair_clear_logs(repair, place->dirfd, place->name, kept->entry.time,
					   LOGS_WRITTEN);
	if (result == 0)
		result = patch(repair, &version);
	delta_close(&version);
	repair->totals.restored += result == 0;
	repair->totals.displaced += result == 0;
	return result;
}

// In one rename, since no entry would bring the file back after a kill that left it missing.
static int replace_by(struct repair *repair, const char *staged, const struct statx *status)
{
	struct keep *keep = repair->keep;
	struct place *place = &keep->from;

	keep_begin(keep);
	if (preserve_name(keep, place, ENTRY_REPLACED) < 0 ||
	    repair_announce(repair, status, 0, 1) < 0)
		return -1;
	if (sys_rename(place->dirfd, staged, place->dirfd, place->name, 0) == 0)
		return 0;
	keep_cancel(keep);
	return -1;
}

int rewrite_with(struct repair *repair, const char *path, const char *bytes, size_t size)
{
	const struct place *place = &repair->keep->from;
	const char *staged = REPAIR_STAGING "-file";
	struct statx status;
	int fd, result = -1;

	if (repair_enter(repair, path) < 0)
		return -1;
	copy_remove(place->dirfd, staged, S_IFREG);
	fd = sys_open(place->dirfd, staged, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
	if (fd >= 0 && sys_write_all(fd, bytes, size) == 0 && SYS(fsync, fd) == 0 &&
	    SYS(fchmod, fd, place->status.stx_mode & ALLPERMS) == 0 &&
	    sys_stat(fd, "", &status) == 0)
		result = replace_by(repair, staged, &status);
	sys_close(fd);
	copy_remove(place->dirfd, staged, S_IFREG);
	return result;
}
