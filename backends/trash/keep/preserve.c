// SPDX-License-Identifier: MIT
#include "backends/trash/keep/preserve.h"

#include "backends/trash/keep/openers.h"
#include "backends/trash/keep/room.h"
#include "backends/trash/keep/snapshot.h"
#include "common/sys.h"

// What a process copies, where a link would do, for the sake of those who watch the files.
#define WATCHED_SIZE ((uint64_t)1024 * 1024)
#define WATCHED_PER_SECOND 64

// The entry holds all that matters but the extended attributes. If there are any, the blob is an
// empty file or directory that carries them.
static int keep_metadata(struct keep *keep, const struct place *place, struct record record)
{
	int fd = copy_open_source(place->dirfd, place->name, &place->status);
	long attributes = fd < 0 ? 0 : SYS(flistxattr, fd, 0, 0);

	if (fd < 0 && errno == EMFILE)
		return -1;
	sys_close(fd);
	record.entry.disk = 0;
	if (attributes > 0)
		return keep_by_copying(keep, place, &record, COPY_NO_BYTES);
	return keep_record(keep, &record);
}

int preserve_attributes(struct keep *keep, const struct place *place)
{
	struct record record = keep_describe(keep, RECORD_ALTER, place);

	record.entry.flags |= ENTRY_REPLACED;
	// To open a FIFO would wake a process that waits for its other end.
	if (S_ISFIFO(place->status.stx_mode))
		return keep_record(keep, &record);
	return keep_metadata(keep, place, record);
}

// inotify reports a file as deleted only when its last link goes, so a link in the trash would
// leave a watcher waiting for ever. Nothing tells which files are watched. Small ones are copied,
// as long as the process is not removing in bulk.
static bool may_be_watched(const struct keep *keep, const struct statx *status)
{
	static _Atomic int64_t second;
	static atomic_int copies;
	int64_t now;

	if (keep->author->depth > 0 || status->stx_size > WATCHED_SIZE)
		return false;
	// The supervisor could not tell whether the call failed, or a new file got the same inode
	// and times.
	if (keep->author->foreign && !sys_time_is_over(status->stx_ctime, sys_now()))
		return false;
	now = sys_uptime() / NS_PER_SECOND;
	if (atomic_exchange(&second, now) != now)
		copies = 0;
	// A copy of someone else's file would lose its owner.
	return copies++ < WATCHED_PER_SECOND && status->stx_uid == SYS(geteuid, 0);
}

// A link would go on changing with the file's other names and open descriptors.
static bool needs_copy(const struct keep *keep, const struct place *place, bool is_scratch)
{
	const struct statx *status = &place->status;

	if (!S_ISREG(status->stx_mode))
		return false;
	if (is_scratch)
		return status->stx_nlink > 1 && may_be_watched(keep, status);
	return status->stx_nlink > 1 || may_be_watched(keep, status) ||
	       openers_forbid_link(place->dirfd, place->name, status);
}

int preserve_name(struct keep *keep, struct place *place, uint64_t flags)
{
	const struct statx *status = &place->status;
	struct record record = keep_describe(keep, RECORD_REMOVE, place);

	record.entry.flags |= flags;
	if (room_is_wanted(keep, place, &record.entry))
		return room_record_unkept(keep, &record);
	if (S_ISDIR(status->stx_mode))
		return keep_metadata(keep, place, record);
	if (S_ISFIFO(status->stx_mode))
		return keep_record(keep, &record);
	if (needs_copy(keep, place, record.entry.flags & ENTRY_SCRATCH)) {
		if (snapshot_take(keep, place, RECORD_REMOVE, flags, true) == 0)
			return 0;
		if (errno == EMFILE || !place->exists)
			return -1;
		record = keep_describe(keep, RECORD_REMOVE, place);
		record.entry.flags |= flags;
	}
	if (keep_by_linking(keep, place, &record) == 0)
		return 0;
	// Someone else's file cannot be linked, and a copy of it would lose its owner.
	if (errno == ENOENT || errno == EMFILE ||
	    (errno == EPERM && !(flags & ENTRY_REPLACED) && !keep->author->foreign))
		return -1;
	return keep_by_copying(keep, place, &record, COPY_UNLIMITED);
}

static int record_loss(struct keep *keep, const struct place *place, const char *reason)
{
	struct record record = keep_describe(keep, RECORD_LOST, place);

	record.entry.detail = reason;
	return keep_record(keep, &record);
}

// To refuse would break programs that share a file on purpose. The copy may mix two states, so an
// undo must not call it whole, but it is better than nothing.
static int keep_unsteady(struct keep *keep, const struct place *place)
{
	struct record record = keep_describe(keep, RECORD_OVERWRITE, place);

	if (snapshot_step_has_version(keep, place))
		return snapshot_skip(keep, place);
	if (record_loss(keep, place, "it was being written while it was copied") < 0)
		return -1;
	keep_by_copying(keep, place, &record, keep->author->settings->max_copy);
	return 0;
}

int preserve_bytes(struct keep *keep, struct place *place, enum preserve_mode mode)
{
	if (snapshot_is_needless(keep, place))
		return snapshot_skip(keep, place);
	if (mode == PRESERVE_TRUNCATING && snapshot_by_replacing(keep, place, false) == 0)
		return 0;
	if (snapshot_take(keep, place, RECORD_OVERWRITE, 0, mode == PRESERVE_TRUNCATING) == 0)
		return 0;
	// Where a copy does not fit, the file itself needs no room.
	if (mode == PRESERVE_TRUNCATING && errno == ENOSPC) {
		int result = snapshot_by_replacing(keep, place, true);

		errno = ENOSPC;
		return result;
	}
	if (errno == COPY_OVER_LIMIT)
		return record_loss(keep, place, "it is larger than max_copy");
	if (errno != SNAPSHOT_UNSTEADY || !S_ISREG(place->status.stx_mode))
		return -1;
	return keep_unsteady(keep, place);
}
