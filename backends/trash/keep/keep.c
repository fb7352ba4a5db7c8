// SPDX-License-Identifier: MIT
#include "backends/trash/keep/keep.h"

#include "backends/trash/keep/delta.h"
#include "backends/trash/keep/housekeeping.h"
#include "backends/trash/keep/scratch.h"
#include "backends/trash/keep/volumes.h"
#include "common/macros.h"
#include "common/sys.h"

#include <sys/mman.h>

// Mapping costs more than most calls, so a few are held for reuse. The first needs no mapping,
// and so serves a process that has used up its address space.
static BULKY struct keep first;
static atomic_flag first_taken = ATOMIC_FLAG_INIT;
static _Atomic(struct keep *) idle[4];

struct keep *keep_new(struct author *author)
{
	struct keep *keep = atomic_flag_test_and_set(&first_taken) ? NULL : &first;

	for (size_t i = 0; !keep && i < COUNT_OF(idle); i++)
		keep = atomic_exchange(&idle[i], NULL);
	if (!keep)
		keep = mmap(NULL, sizeof(*keep), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (keep == MAP_FAILED)
		return NULL;
	keep->author = author;
	keep->calls = run_state_calls(run_state_of(author->settings), author->pid);
	++*keep->calls;
	keep->is_recalled = keep->is_located = keep->is_temporary = false;
	keep_begin(keep);
	place_reset(&keep->from);
	place_reset(&keep->to);
	return keep;
}

void keep_free(struct keep *keep)
{
	if (!keep)
		return;
	--*keep->calls;
	place_close(&keep->from);
	place_close(&keep->to);
	if (keep == &first) {
		atomic_flag_clear(&first_taken);
		return;
	}
	for (size_t i = 0; keep && i < COUNT_OF(idle); i++)
		keep = atomic_exchange(&idle[i], keep);
	if (keep)
		munmap(keep, sizeof(*keep));
}

void keep_forget_paths(const struct keep *keep)
{
	run_state_of(keep->author->settings)->last_directory_move = sys_uptime();
}

void keep_begin(struct keep *keep)
{
	keep->receipt_count = 0;
}

int keep_open_store(const struct keep *keep, const struct receipt *receipt)
{
	return store_open(*receipt->store.path ? receipt->store.path
					       : keep->author->settings->root);
}

// Takes back keep_by_replacing, unless someone has put the new file to use.
static int put_back(const struct receipt *receipt, int store)
{
	const char *path = receipt->record.entry.path;
	char blob[BLOB_PATH_SIZE];
	struct statx now;

	if (sys_stat(AT_FDCWD, path, &now) < 0 || now.stx_ino != receipt->replacement ||
	    now.stx_size > 0)
		return -1;
	return sys_rename(store, store_blob_path(blob, receipt->op, receipt->record.entry.id, ""),
			  AT_FDCWD, path, 0);
}

static void cancel(struct keep *keep, const struct receipt *receipt)
{
	const char *root = keep->author->settings->root;
	const struct entry *entry = &receipt->record.entry;
	struct record note = { .kind = RECORD_CANCEL, .note.entry = entry->id };
	int cause = errno, store = keep_open_store(keep, receipt);
	char blob[BLOB_PATH_SIZE];

	if (receipt->replacement && put_back(receipt, store) < 0) {
		sys_close(store);
		errno = cause;
		return;
	}
	// The blob goes first: on a full disk the note needs its room.
	sys_unlink(store, store_blob_path(blob, receipt->op, entry->id, ""),
		   S_ISDIR(entry->mode) ? AT_REMOVEDIR : 0);
	sys_unlink(store, store_blob_path(blob, receipt->op, entry->id, BLOB_TWIN), 0);
	delta_remove(store, (struct blob_name){ receipt->op, entry->id });
	sys_close(store);
	journal_add(root, receipt->op, &note, &keep->journal);
	errno = cause;
}

void keep_cancel_last(struct keep *keep)
{
	cancel(keep, &keep->receipts[--keep->receipt_count]);
}

void keep_cancel(struct keep *keep)
{
	while (keep->receipt_count > 0)
		keep_cancel_last(keep);
}

static struct record describe(const struct keep *keep, enum record_kind kind,
			      const struct place *place, const struct statx *status)
{
	bool directory = S_ISDIR(status->stx_mode);
	bool ctime_is_final = sys_time_is_over(status->stx_ctime, sys_now());
	struct entry entry = {
		.flags = place->sandboxed ? ENTRY_ASTRAY : 0,
		.mode = status->stx_mode,
		.uid = status->stx_uid,
		.gid = status->stx_gid,
		.device = sys_device(status),
		.inode = status->stx_ino,
		.files = !directory,
		.size = directory ? 0 : status->stx_size,
		.disk = directory ? 0 : status->stx_blocks * 512,
		.mtime = sys_nanoseconds(status->stx_mtime),
		.ctime = ctime_is_final ? sys_nanoseconds(status->stx_ctime) : 0,
		.folder_mtime = sys_nanoseconds(place->parent.stx_mtime),
		.store = "",
		.path = place->path.bytes,
		.detail = "",
		.links = status->stx_nlink,
	};

	if (scratch_matches(keep->author->settings, entry.path, status))
		entry.flags |= ENTRY_SCRATCH;
	entry.flags |= housekeeping_flags(keep->author, kind, entry.path, status);
	return (struct record){ .kind = kind, .entry = entry };
}

struct record keep_describe(const struct keep *keep, enum record_kind kind,
			    const struct place *place)
{
	return describe(keep, kind, place, &place->status);
}

struct record keep_describe_new(const struct keep *keep, const struct place *place, mode_t type)
{
	const struct statx status = { .stx_mode = (uint16_t)type,
				      .stx_dev_major = place->parent.stx_dev_major,
				      .stx_dev_minor = place->parent.stx_dev_minor };

	return describe(keep, RECORD_CREATE, place, &status);
}

int keep_write_entry(struct keep *keep, const struct record *record)
{
	struct receipt *receipt = keep_next_receipt(keep);

	receipt->record = *record;
	receipt->replacement = 0;
	receipt->record.entry.store = receipt->store.path;
	receipt->op = journal_add_entry(keep->author, &receipt->record, &keep->journal);
	keep->receipt_count += receipt->op != 0;
	if (!receipt->op)
		return -1;
	volumes_note(keep->author->settings->root, &receipt->record.entry);
	return 0;
}

int keep_record(struct keep *keep, const struct record *record)
{
	struct record bare = *record;

	bare.entry.disk = 0;
	keep_next_receipt(keep)->store.path[0] = '\0';
	return keep_write_entry(keep, &bare);
}
