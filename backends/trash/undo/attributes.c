// SPDX-License-Identifier: MIT
#include "backends/trash/undo/attributes.h"

// Those of the directory at the place, which is open as `fd`.
static int give_up_attributes(struct repair *repair, int fd)
{
	struct keep *keep = repair->keep;
	struct record record = keep_describe(keep, RECORD_ALTER, &keep->from);

	record.entry.flags |= ENTRY_REPLACED;
	keep_begin(keep);
	if ((SYS(flistxattr, fd, 0, 0) > 0 ? keep_by_copying(keep, &keep->from, &record, 0)
					   : keep_record(keep, &record)) < 0)
		return -1;
	copy_strip(fd, &keep->copy);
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

int attributes_strip(struct repair *repair)
{
	struct place *place = &repair->keep->from;
	int fd, result;

	loan_take(&repair->loans, place->dirfd, place->name);
	fd = sys_open(place->dirfd, place->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	result = fd < 0 ? -1 : give_up_attributes(repair, fd);
	sys_close(fd);
	return result;
}
