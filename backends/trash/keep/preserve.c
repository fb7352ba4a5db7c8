// SPDX-License-Identifier: MIT
#include "backends/trash/keep/preserve.h"

#include "backends/trash/keep/room.h"
#include "backends/trash/keep/versions.h"
#include "common/sys.h"

#include <linux/magic.h>
#include <signal.h>
#include <sys/statfs.h>

// Up to this size a file is copied for a reader's sake too: lock protocols check st_nlink.
#define SMALL_FILE 65536

bool preserve_is_open(int dirfd, const char *name, const struct statx *status)
{
	int fd = sys_open(dirfd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0);
	bool open;

	if (fd < 0)
		return errno == EWOULDBLOCK || errno == EMFILE;
	// The kernel grants a lease only on a file that no one else has open. Should someone open
	// it before the close, the notice must be a signal that is ignored by default.
	SYS(fcntl, fd, F_SETSIG, SIGURG);
	open = SYS(fcntl, fd, F_SETLEASE, status->stx_size <= SMALL_FILE ? F_WRLCK : F_RDLCK) < 0 &&
	       errno == EAGAIN;
	if (!open)
		SYS(fcntl, fd, F_SETLEASE, F_UNLCK);
	sys_close(fd);
	return open;
}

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

// A link would go on changing with the file's other names and open descriptors.
static int keep_snapshot(struct keep *keep, const struct place *place, struct record record)
{
	const struct settings *settings = keep->author->settings;
	struct version version;

	// Undoing an earlier overwrite must reach the other names, and this is the way to them.
	if (place->status.stx_nlink > 1 &&
	    versions_lookup(settings->root, &place->status, &version) != VERSION_UNKNOWN)
		record.entry.flags |= ENTRY_TWIN;
	return keep_by_copying(keep, place, &record, settings->max_copy);
}

int preserve_name(struct keep *keep, const struct place *place, uint64_t flags)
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
	if (S_ISREG(status->stx_mode) && !(record.entry.flags & ENTRY_SCRATCH) &&
	    (status->stx_nlink > 1 || preserve_is_open(place->dirfd, place->name, status))) {
		if (keep_snapshot(keep, place, record) == 0)
			return 0;
		if (errno == EMFILE)
			return -1;
	}
	if (keep_by_linking(keep, place, &record) == 0)
		return 0;
	// Someone else's file cannot be linked, and a copy of it would lose its owner.
	if (errno == ENOENT || errno == EMFILE ||
	    (errno == EPERM && !(flags & ENTRY_REPLACED) && !keep->author->foreign))
		return -1;
	return keep_by_copying(keep, place, &record, COPY_UNLIMITED);
}

// On tmpfs, a write through a mapping moves no time.
static bool times_are_reliable(const struct place *place)
{
	struct statfs volume;

	return SYS(fstatfs, place->dirfd, (long)&volume) == 0 && volume.f_type != TMPFS_MAGIC;
}

static bool blob_is_current(struct keep *keep, const struct place *place,
			    const struct version *version)
{
	struct store *store = &keep->receipts[keep->receipt_count].store;
	char blob[BLOB_PATH_SIZE];
	struct statx status;
	size_t cursor = 0;
	bool serves = store_open_near(store, keep->author->settings->root, place, &cursor) == 0 &&
		      sys_stat(store->fd, store_blob_path(blob, version->op, version->entry, ""),
			       &status) == 0;

	if (serves && !times_are_reliable(place)) {
		int kept = copy_open_source(store->fd, blob, &status);
		int file = copy_open_source(place->dirfd, place->name, &place->status);

		serves = copy_has_bytes(kept, file, &keep->copy);
		sys_close(kept);
		sys_close(file);
	}
	sys_close(store->fd);
	return serves;
}

int preserve_bytes(struct keep *keep, const struct place *place)
{
	const struct settings *settings = keep->author->settings;
	struct record record = keep_describe(keep, RECORD_OVERWRITE, place);
	const struct receipt *receipt = &keep->receipts[keep->receipt_count];
	struct version version;
	int result = -1;

	if (versions_lookup(settings->root, &place->status, &version) == VERSION_SAME &&
	    blob_is_current(keep, place, &version))
		result = keep_by_sharing(keep, place, &record, version.op, version.entry);
	if (result < 0)
		result = keep_by_copying(keep, place, &record, settings->max_copy);
	if (result == 0)
		versions_note(settings->root, &place->status, &receipt->record.entry, receipt->op);
	if (result == 0 || errno != COPY_OVER_LIMIT)
		return result;
	record.kind = RECORD_LOST;
	record.entry.detail = "it is larger than max_copy";
	return keep_record(keep, &record);
}
