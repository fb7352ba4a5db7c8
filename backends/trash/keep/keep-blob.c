// SPDX-License-Identifier: MIT
// The ways to make an entry's blob, and the choice of its store.
#include "backends/trash/keep/keep.h"

#include "backends/trash/keep/room.h"
#include "common/path.h"

// How a blob is made.
struct method {
	int (*make)(struct keep *keep, const struct place *place, const struct receipt *receipt,
		    const struct method *method);
	uint64_t limit;
	const char *earlier_blob;
	struct blob_name held;
};

// Closes the store.
static int keep_in_store(struct keep *keep, const struct place *place, const struct record *record,
			 const struct method *method)
{
	struct receipt *receipt = keep_next_receipt(keep);
	int result = keep_write_entry(keep, record);
	bool written = result == 0;

	if (written)
		result = method->make(keep, place, receipt, method);
	if (written && result < 0 && errno == ENOENT &&
	    store_make_blobs(receipt->store.fd, receipt->op) == 0)
		result = method->make(keep, place, receipt, method);
	sys_close(receipt->store.fd);
	if (written && result < 0)
		keep_cancel_last(keep);
	return result;
}

static bool knows_store(const struct keep *keep, const struct place *place)
{
	return place->is_recalled && place->resolved_at == keep->near_directory;
}

// Only the attempt shows whether a store is within reach.
static int keep_nearby(struct keep *keep, const struct place *place, const struct record *record,
		       const struct method *method)
{
	const char *root = keep->author->settings->root;
	struct store *store = &keep_next_receipt(keep)->store;

	if (knows_store(keep, place) && *keep->near_store) {
		stpcpy(store->path, keep->near_store);
		store->fd = store_open(store->path);
		if (store->fd >= 0)
			return keep_in_store(keep, place, record, method);
	}
	for (size_t cursor = 0; store_open_near(store, root, place, &cursor) == 0;) {
		if (keep_in_store(keep, place, record, method) == 0) {
			keep->near_directory = place->resolved_at;
			stpcpy(keep->near_store, store->path);
			return 0;
		}
		// An overlay renames no directory of its lower layer, and trying further would only
		// leave a store in every directory above it.
		if (errno != EXDEV || S_ISDIR(record->entry.mode))
			break;
	}
	return -1;
}

static const char *blob_of(char buffer[BLOB_PATH_SIZE], const struct receipt *receipt,
			   const char *suffix)
{
	return store_blob_path(buffer, receipt->op, receipt->record.entry.id, suffix);
}

static int make_link(struct keep *keep, const struct place *place, const struct receipt *receipt,
		     const struct method *method)
{
	char blob[BLOB_PATH_SIZE];

	(void)keep;
	blob_of(blob, receipt, "");
	if (method->earlier_blob)
		return sys_link(receipt->store.fd, method->earlier_blob, receipt->store.fd, blob);
	return sys_link(place->dirfd, place->name, receipt->store.fd, blob);
}

static int make_link_at_home(struct keep *keep, const struct place *place,
			     const struct receipt *receipt, const struct method *method)
{
	struct text path = TEXT_OVER(keep->journal.path);
	char blob[BLOB_PATH_SIZE];

	(void)method;
	text_add(&path, keep->author->settings->root);
	path_add(&path, blob_of(blob, receipt, ""));
	return sys_link(place->dirfd, place->name, AT_FDCWD, path.bytes);
}

static int make_move(struct keep *keep, const struct place *place, const struct receipt *receipt,
		     const struct method *method)
{
	char blob[BLOB_PATH_SIZE];

	(void)keep, (void)method;
	return sys_rename(place->dirfd, place->name, receipt->store.fd, blob_of(blob, receipt, ""),
			  0);
}

static int make_copy(struct keep *keep, const struct place *place, const struct receipt *receipt,
		     const struct method *method)
{
	int store = receipt->store.fd;
	char part[BLOB_PATH_SIZE], blob[BLOB_PATH_SIZE];

	if (copy_entry(place->dirfd, place->name, store, blob_of(part, receipt, BLOB_PART),
		       method->limit, &keep->copy) < 0)
		return -1;
	if (receipt->record.entry.flags & ENTRY_TWIN)
		sys_link(place->dirfd, place->name, store, blob_of(blob, receipt, BLOB_TWIN));
	if (sys_rename(store, part, store, blob_of(blob, receipt, ""), 0) == 0)
		return 0;
	copy_remove(store, part, (mode_t)receipt->record.entry.mode);
	return -1;
}

// A later version of a large file is stored as its changed blocks.
static int make_large(struct keep *keep, const struct place *place, const struct receipt *receipt,
		      const struct method *method)
{
	const struct record *record = &receipt->record;
	const char *root = keep->author->settings->root;
	struct blob_name name = { receipt->op, record->entry.id };
	int store = receipt->store.fd;
	// The desktop's trash takes only whole files.
	bool stays_plain = record->entry.flags & ENTRY_TWIN ||
			   (record->kind == RECORD_REMOVE && *keep->author->settings->desktop);
	int64_t stored = -1;

	if (!stays_plain)
		stored = delta_keep(root, store, name, record->entry.inode, place->dirfd,
				    place->name, &keep->copy);
	if (stored >= 0) {
		journal_note_delta(root, name.op, name.entry, record->entry.disk, (uint64_t)stored,
				   &keep->journal);
		return 0;
	}
	if ((record->entry.disk <= method->limit && !room_fits_copy(store, place)) ||
	    make_copy(keep, place, receipt, method) < 0)
		return -1;
	if (!stays_plain)
		delta_note_copy(store, name, record->entry.inode, &place->status);
	return 0;
}

static int make_small(struct keep *keep, const struct place *place, const struct receipt *receipt,
		      const struct method *method)
{
	const struct entry *entry = &receipt->record.entry;
	char blob[BLOB_PATH_SIZE];

	if (S_ISREG(place->status.stx_mode) && entry->size <= method->limit &&
	    method->limit != COPY_NO_BYTES && !(entry->flags & ENTRY_TWIN) &&
	    copy_atomically(place->dirfd, place->name, &place->status, receipt->store.fd,
			    blob_of(blob, receipt, ""), &keep->copy) == 0)
		return 0;
	return make_copy(keep, place, receipt, method);
}

static int make_version(struct keep *keep, const struct place *place, const struct receipt *receipt,
			const struct method *method)
{
	int notice, result;

	if (receipt->record.entry.size < DELTA_MIN_SIZE || receipt->record.kind == RECORD_ALTER)
		return make_small(keep, place, receipt, method);
	notice = room_begin_copy(keep->author->settings->root);
	result = make_large(keep, place, receipt, method);
	room_end_copy(notice);
	return result;
}

static int make_adoption(struct keep *keep, const struct place *place,
			 const struct receipt *receipt, const struct method *method)
{
	const struct entry *entry = &receipt->record.entry;
	struct blob_name name = { receipt->op, entry->id };

	if (!place->exists)
		return delta_rename(receipt->store.fd, method->held, name, entry->inode);
	if (make_move(keep, place, receipt, method) < 0)
		return -1;
	delta_note_copy(receipt->store.fd, name, entry->inode, &place->status);
	return 0;
}

int keep_by_adopting(struct keep *keep, const struct place *place, const struct record *record,
		     struct blob_name held)
{
	return keep_nearby(keep, place, record, &(struct method){ make_adoption, .held = held });
}

static int make_replacement(struct keep *keep, const struct place *place,
			    const struct receipt *receipt, const struct method *method)
{
	const struct statx *original = &place->status;
	int store = receipt->store.fd;
	char part[BLOB_PATH_SIZE], blob[BLOB_PATH_SIZE];
	struct statx linked, empty;

	if (make_link(keep, place, receipt, method) < 0 ||
	    copy_entry(store, blob_of(blob, receipt, ""), store, blob_of(part, receipt, BLOB_PART),
		       COPY_NO_BYTES, &keep->copy) < 0)
		return -1;
	errno = EBUSY;
	// Another process may have replaced the file first, and a copy may not get every owner.
	if (sys_stat(store, blob, &linked) < 0 || !sys_same_inode(&linked, original) ||
	    sys_stat(store, part, &empty) < 0 || empty.stx_uid != original->stx_uid ||
	    empty.stx_gid != original->stx_gid || empty.stx_mode != original->stx_mode ||
	    sys_rename(store, part, place->dirfd, place->name, 0) < 0) {
		copy_remove(store, part, S_IFREG);
		return -1;
	}
	keep->receipts[keep->receipt_count - 1].replacement = empty.stx_ino;
	return 0;
}

int keep_by_replacing(struct keep *keep, const struct place *place, const struct record *record)
{
	return keep_nearby(keep, place, record, &(struct method){ .make = make_replacement });
}

int keep_by_linking(struct keep *keep, const struct place *place, const struct record *record)
{
	struct store *store = &keep_next_receipt(keep)->store;

	// A store that has just been checked need not be opened.
	if (knows_store(keep, place) && !*keep->near_store) {
		store->fd = -1;
		store->path[0] = '\0';
		if (keep_in_store(keep, place, record,
				  &(struct method){ .make = make_link_at_home }) == 0)
			return 0;
	}
	return keep_nearby(keep, place, record, &(struct method){ .make = make_link });
}

int keep_by_moving(struct keep *keep, const struct place *place, const struct record *record)
{
	return keep_nearby(keep, place, record, &(struct method){ .make = make_move });
}

int keep_by_sharing(struct keep *keep, const struct place *place, const struct record *record,
		    uint64_t op, uint64_t entry)
{
	char blob[BLOB_PATH_SIZE];
	struct method method = { make_link, .earlier_blob = store_blob_path(blob, op, entry, "") };
	struct record shared = *record;

	shared.entry.flags |= ENTRY_COPY;
	shared.entry.disk = 0;
	return keep_nearby(keep, place, &shared, &method);
}

int keep_by_copying(struct keep *keep, const struct place *place, const struct record *record,
		    uint64_t limit)
{
	const struct method method = { make_version, .limit = limit };
	struct store *store = &keep_next_receipt(keep)->store;
	struct record copied = *record;

	copied.entry.flags |= ENTRY_COPY;
	if (keep_nearby(keep, place, &copied, &method) == 0)
		return 0;
	// The home store is the last resort, unless it was the first.
	if (errno == COPY_OVER_LIMIT || errno == EMFILE || (errno != EXDEV && !*store->path))
		return -1;
	store->path[0] = '\0';
	store->fd = store_open_home(keep->author->settings->root);
	return store->fd < 0 ? -1 : keep_in_store(keep, place, &copied, &method);
}
