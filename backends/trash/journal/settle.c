// SPDX-License-Identifier: MIT
#include "backends/trash/journal/settle.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/database.h"
#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/journal/reader.h"
#include "backends/trash/journal/wal.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/versions.h"
#include "common/path.h"

#include <signal.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_LINE 256
#define LARGEST_HASHED ((uint64_t)64 << 20)
#define QUIET_READ (LOOK_ONLY | O_NOATIME)

size_t settle_paths(const struct record *record, const char *paths[2])
{
	const struct entry *entry = &record->entry;

	if (!record_is_entry(record->kind) || entry->flags & (ENTRY_REMOTE | ENTRY_ASTRAY) ||
	    *entry->path != '/' || record->kind == RECORD_REMOVE)
		return 0;
	paths[0] = entry->path;
	paths[1] = entry->path;
	if (record->kind == RECORD_MOVE || record->kind == RECORD_EXCHANGE)
		paths[0] = entry->detail;
	return record->kind == RECORD_EXCHANGE ? 2 : 1;
}

static void take_status(struct settled *settled, const struct statx *status)
{
	settled->mode = status->stx_mode;
	settled->inode = status->stx_ino;
	settled->size = S_ISDIR(status->stx_mode) ? 0 : status->stx_size;
	settled->mtime = sys_nanoseconds(status->stx_mtime);
	settled->ctime = sys_nanoseconds(status->stx_ctime);
}

struct settled settle_look(uint64_t entry, const char *path, struct statx *status)
{
	struct settled settled = { .entry = entry, .at = (uint64_t)sys_uptime() };

	if (path_stat(path, status) < 0)
		*status = (struct statx){ 0 };
	take_status(&settled, status);
	settled.time = sys_clock(CLOCK_REALTIME);
	return settled;
}

void settle_await_tick(const struct record *record, const struct settled *settled)
{
	if (!S_ISDIR(settled->mode) ||
	    (record->kind != RECORD_MOVE && record->kind != RECORD_EXCHANGE))
		return;
	for (int i = 0; i < 20 && sys_clock(CLOCK_REALTIME_COARSE) <= settled->ctime; i++)
		usleep(500);
}

bool settle_is_same(const struct settled *a, const struct settled *b)
{
	return a->mode == b->mode && a->inode == b->inode && a->size == b->size &&
	       a->mtime == b->mtime && a->ctime == b->ctime;
}

void settle_hash(struct settled *settled, const char *path, uint64_t flags, uint64_t *budget)
{
	bool routine =
		flags & (ENTRY_SCRATCH | ENTRY_HOUSEKEEPING) && !fingerprint_is_git_index(path);
	struct settled after = { 0 };
	struct statx status;
	int fd = -1;

	if (!S_ISREG(settled->mode) && !S_ISLNK(settled->mode))
		return;
	// Any `git status` rewrites the index, so its times say nothing.
	if (!fingerprint_is_git_index(path)) {
		if (routine || settled->size > LARGEST_HASHED || settled->size > *budget)
			return;
		*budget -= settled->size;
	}
	// One walk down the path serves both the hash and the second look.
	if (S_ISREG(settled->mode))
		fd = path_open(path, QUIET_READ);
	settled->hash =
		fd < 0 ? fingerprint_path(path) : fingerprint_sized(fd, path, settled->size);
	if ((fd < 0 ? path_stat(path, &status) : sys_stat(fd, "", &status)) == 0)
		take_status(&after, &status);
	sys_close(fd);
	if (!settle_is_same(settled, &after))
		settled->hash = 0;
	else if (settled->size > 0 && text_ends_with(path, WRITE_AHEAD_LOG))
		settled->image = wal_image_at(path, MIN(LARGEST_HASHED, *budget));
}

int settle_flush(struct settle_batch *batch)
{
	struct text lines = { .bytes = batch->lines, .length = batch->length };
	char path[PATH_MAX];

	batch->length = 0;
	return lines.length > 0 ? journal_add_lines(batch->root, batch->op, &lines, path) : 0;
}

static int add_to_batch(struct settle_batch *batch, uint64_t op, const struct record *record)
{
	bool is_full = sizeof(batch->lines) - batch->length < LONGEST_LINE;
	int result = is_full || op != batch->op ? settle_flush(batch) : 0;
	struct text line = text_over(batch->lines + batch->length, LONGEST_LINE);

	record_encode(record, &line);
	batch->op = op;
	batch->length += line.length;
	return result;
}

int settle_write(struct settle_batch *batch, uint64_t op, const struct settled *settled)
{
	return add_to_batch(batch, op, &(struct record){ RECORD_SETTLED, .settled = *settled });
}

bool settle_checksum(struct settle_batch *batch, const struct kept *kept)
{
	struct record note = { RECORD_CHECKSUM,
			       .note = { kept->entry.id, blob_checksum(batch->root, kept) } };

	if (note.note.by)
		add_to_batch(batch, kept->operation->id, &note);
	return note.note.by != 0;
}

bool settle_is_as_before(const struct entry *entry, const struct statx *status)
{
	return status->stx_ino == entry->inode && status->stx_mode == entry->mode &&
	       status->stx_uid == entry->uid && status->stx_gid == entry->gid &&
	       sys_nanoseconds(status->stx_mtime) == entry->mtime &&
	       (S_ISDIR(status->stx_mode) || status->stx_size == entry->size);
}

// A write through a mapping, or within one tick of the clock, moves no time. So bytes are compared.
static bool drop_unchanged(const char *root, uint64_t op, const struct record *record, int fd)
{
	const struct kept kept = { .kind = record->kind,
				   .entry = record->entry,
				   .operation = &(struct operation){ .id = op } };
	bool has_blob = record->kind == RECORD_OVERWRITE && record->entry.size > 0;
	struct statx before, after;
	bool unchanged;

	if (sys_stat(fd, "", &before) < 0 || !settle_is_as_before(&record->entry, &before) ||
	    (has_blob && !blob_has_bytes(root, &kept, fd)))
		return false;
	// A lease is granted only if no one has the file open for writing, and holds off the next
	// writer, which might count on this blob. Its notice must be a signal that does no harm.
	SYS(fcntl, fd, F_SETSIG, SIGURG);
	if (SYS(fcntl, fd, F_SETLEASE, F_RDLCK) < 0)
		return false;
	unchanged = sys_stat(fd, "", &after) == 0 && settle_is_as_before(&record->entry, &after) &&
		    sys_nanoseconds(after.stx_ctime) == sys_nanoseconds(before.stx_ctime);
	if (unchanged && record->kind == RECORD_OVERWRITE &&
	    !versions_demote(root, &after, record->entry.id))
		blob_remove(root, &kept);
	SYS(fcntl, fd, F_SETLEASE, F_UNLCK);
	return unchanged;
}

// SQLite moves what is in its write-ahead log into the database later, in any process.
static bool has_pending_log(const char *path)
{
	char buffer[PATH_MAX];
	struct text log = TEXT_OVER(buffer);
	struct statx status;

	text_add(&log, path);
	text_add(&log, "-wal");
	return path_stat(buffer, &status) == 0 && status.stx_size > 0;
}

bool settle_unchanged(struct settle_batch *batch, uint64_t op, const struct record *record)
{
	const struct entry *entry = &record->entry;
	struct statx status;
	bool unchanged = !(entry->flags & (ENTRY_REPLACED | ENTRY_UNKEPT)) &&
			 path_stat(entry->path, &status) == 0 &&
			 settle_is_as_before(entry, &status);

	if (unchanged && record->kind != RECORD_ALTER) {
		int fd = path_open(entry->path, QUIET_READ);

		unchanged = fd >= 0 && !has_pending_log(entry->path) &&
			    drop_unchanged(batch->root, op, record, fd);
		sys_close(fd);
	}
	if (unchanged)
		add_to_batch(batch, op,
			     &(struct record){ RECORD_UNCHANGED, .note.entry = entry->id });
	return unchanged;
}

static int settle_record(const struct record *record, void *context)
{
	struct settle_batch *batch = context;
	const char *paths[2];
	size_t count = settle_paths(record, paths);

	if (record_is_entry(record->kind))
		settle_checksum(batch, &(struct kept){ record->kind, .entry = record->entry,
						       .operation = &(struct operation){
							       .id = batch->op } });
	for (size_t i = 0; i < count; i++) {
		struct settled settled =
			settle_look(record->entry.id, paths[i], &(struct statx){ 0 });

		settle_hash(&settled, paths[i], record->entry.flags, &(uint64_t){ UINT64_MAX });
		if (settle_write(batch, batch->op, &settled) < 0)
			return -1;
	}
	return 0;
}

int settle_operation(const char *root, uint64_t op)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	struct settle_batch batch = { .root = root, .op = op };
	struct reader reader;
	int result;

	journal_path(&path, root, op);
	if (reader_open(&reader, buffer) < 0)
		return -1;
	result = reader_each(&reader, 0, READ_ALL, settle_record, &batch);
	reader_close(&reader);
	return result < 0 ? -1 : settle_flush(&batch);
}
