// SPDX-License-Identifier: MIT
#include "backends/trash/undo/attributes.h"

#include "backends/trash/keep/preserve.h"

// Those of what is at the place, which is open as `fd`.
static int give_up_attributes(struct repair *repair, int fd)
{
	keep_begin(repair->keep);
	if (preserve_attributes(repair->keep, &repair->keep->from) < 0)
		return -1;
	copy_strip(fd, &repair->keep->copy);
	return 0;
}

static int make_way_for_attributes(struct repair *repair, int from, int to)
{
	struct copy_space *space = &repair->keep->copy;

	if (repair->staging ||
	    (copy_has_attributes(from, to, space) && copy_has_attributes(to, from, space)))
		return 0;
	return give_up_attributes(repair, to);
}

int attributes_copy(struct repair *repair, int dirfd, const char *name, const struct statx *status)
{
	struct place *place = &repair->keep->from;
	int from, to, result = 0;
	size_t loan;

	if (repair_alter(repair, status->stx_uid, status->stx_gid, status->stx_mode) < 0)
		return -1;
	loan = loan_take(&repair->loans, place->dirfd, place->name);
	from = sys_open(dirfd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	to = sys_open(place->dirfd, place->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	if (from >= 0 && to >= 0)
		result = make_way_for_attributes(repair, from, to) < 0
				 ? -1
				 : copy_metadata(from, to, status, &repair->keep->copy);
	sys_close(from);
	sys_close(to);
	loan_repay(&repair->loans, loan, place->dirfd, place->name);
	return result;
}

// The entry has a blob only if there were any.
int attributes_revert(struct repair *repair, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	struct place *place = &repair->keep->from;
	struct statx status = place->status;
	struct blob blob = { .dirfd = -1 };
	int from = -1, to, result;

	if (!S_ISREG(entry->mode) && !S_ISDIR(entry->mode))
		return 0;
	if (entry->flags & ENTRY_COPY) {
		if (blob_find(&blob, repair->author.settings->root, kept, "") < 0)
			return -1;
		from = copy_open_source(blob.dirfd, blob.name, &blob.status);
	}
	// Only who may write to it may change its attributes.
	if (repair_alter(repair, status.stx_uid, status.stx_gid,
			 status.stx_mode | S_IRUSR | S_IWUSR) < 0)
		to = -1;
	else
		to = sys_open(place->dirfd, place->name, O_RDONLY | O_NOFOLLOW, 0);
	result = to < 0 ? -1 : give_up_attributes(repair, to);
	if (result == 0 && from >= 0)
		result = copy_metadata(from, to, &status, &repair->keep->copy);
	sys_close(from);
	sys_close(to);
	blob_close(&blob);
	if (result < 0 || place_refresh(place) < 0)
		return -1;
	return repair_alter(repair, status.stx_uid, status.stx_gid, (mode_t)entry->mode);
}
