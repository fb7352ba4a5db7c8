// SPDX-License-Identifier: MIT
// A file's times do not show every change: they move in steps, and a write through a mapping may
// not move them at all. Where they cannot be trusted, the bytes are compared.
#include "backends/trash/keep/snapshot.h"

#include "backends/trash/keep/created.h"
#include "backends/trash/keep/delta.h"
#include "backends/trash/keep/extent.h"
#include "backends/trash/keep/openers.h"
#include "backends/trash/keep/step.h"
#include "backends/trash/keep/versions.h"

#include <time.h>

// From this size on, a new inode disturbs a program less than the wait for a copy.
#define HUGE_FILE (64 * LARGE_FILE)
#define ATTEMPTS_SMALL 8
#define ATTEMPTS_LARGE 2

static bool is_large(const struct place *place)
{
	return place->status.stx_size >= LARGE_FILE;
}

static bool has_size_and_mtime(const struct statx *status, uint64_t size, int64_t mtime)
{
	return status->stx_size == size && sys_nanoseconds(status->stx_mtime) == mtime;
}

// Opens the blob of a version that was kept from this place.
static int open_version(struct keep *keep, const struct place *place, const struct version *version,
			struct delta *blob)
{
	const char *root = keep->author->settings->root;
	struct store *store = &keep_next_receipt(keep)->store;
	size_t cursor = 0;
	int result;

	if (store_open_near(store, root, place, &cursor) < 0)
		store->fd = store_open(root);
	result = delta_open(blob, store->fd, (struct blob_name){ version->op, version->entry });
	sys_close(store->fd);
	return result;
}

static bool find_in_step(struct keep *keep, const struct place *place, struct version *version)
{
	struct delta blob;
	// An entry whose file has not changed yet may still lose its blob, as an idle open's does.
	bool found = keep->author->depth == 0 &&
		     versions_lookup(keep->author->settings->root, &place->status, version) &&
		     version->step == step_of(keep->author) &&
		     !has_size_and_mtime(&place->status, version->size, version->mtime) &&
		     open_version(keep, place, version, &blob) == 0;

	if (found)
		delta_close(&blob);
	return found;
}

bool snapshot_step_has_version(struct keep *keep, const struct place *place)
{
	return find_in_step(keep, place, &(struct version){ 0 });
}

bool snapshot_is_needless(struct keep *keep, const struct place *place)
{
	struct version version;

	if (!is_large(place) || !find_in_step(keep, place, &version))
		return false;
	// A change long after the step's last open, by a writer that is gone, may be the user's.
	return sys_nanoseconds(place->status.stx_ctime) < version.opened_at + OWN_WRITE_WINDOW ||
	       openers_of(place->dirfd, place->name, O_WRONLY) == OPENERS_SOME;
}

int snapshot_skip(struct keep *keep, const struct place *place)
{
	const char *root = keep->author->settings->root;
	struct record record = keep_describe(keep, RECORD_OVERWRITE, place);
	struct version version;

	record.entry.flags |= ENTRY_UNKEPT;
	if (keep_record(keep, &record) < 0)
		return -1;
	if (versions_lookup(root, &place->status, &version)) {
		version.opened_at = sys_clock(CLOCK_REALTIME);
		versions_note(root, &place->status, &version);
	}
	return 0;
}

// A file whose only name is being removed will never be seen again. And the desktop's trash hands
// its items back as they are, so they must not be links to other blobs.
static bool may_share(const struct keep *keep, const struct record *record)
{
	return record->kind == RECORD_OVERWRITE ||
	       (record->entry.links > 1 && !*keep->author->settings->desktop);
}

// Makes `version` that of the last entry's blob.
static void note_blob(struct keep *keep, const struct place *place, struct version *version,
		      int64_t ctime)
{
	const struct receipt *receipt = keep_last_receipt(keep);
	const struct entry *entry = &receipt->record.entry;

	*version = (struct version){ receipt->op,  entry->id, entry->size,
				     entry->mtime, ctime,     .opened_at = version->opened_at };
	if (receipt->record.kind == RECORD_OVERWRITE) {
		version->step = step_of(keep->author);
		version->opened_at = sys_clock(CLOCK_REALTIME);
	}
	if (may_share(keep, &receipt->record))
		versions_note(keep->author->settings->root, &place->status, version);
}

int snapshot_by_replacing(struct keep *keep, struct place *place, bool any_size)
{
	struct record record = keep_describe(keep, RECORD_OVERWRITE, place);
	struct version version = { 0 };

	errno = EBUSY;
	if ((record.entry.disk < HUGE_FILE && !any_size) || record.entry.links > 1 ||
	    openers_of(place->dirfd, place->name, O_RDWR) != OPENERS_NONE ||
	    keep_by_replacing(keep, place, &record) < 0)
		return -1;
	// From here on the step's copy stands for the new file.
	if (place_refresh(place) == 0 && place->exists)
		note_blob(keep, place, &version, 0);
	return 0;
}

static bool has_same_metadata(struct keep *keep, const struct statx *status, int file,
			      const struct delta *blob)
{
	return blob->status.stx_mode == status->stx_mode &&
	       blob->status.stx_uid == status->stx_uid && blob->status.stx_gid == status->stx_gid &&
	       copy_has_attributes(blob->carrier, file, &keep->copy) &&
	       copy_has_attributes(file, blob->carrier, &keep->copy);
}

// Whether a link to the version's blob would be a true copy of the file.
static bool can_link_to(struct keep *keep, const struct place *place, const struct version *version)
{
	const struct statx *status = &place->status;
	struct delta blob;
	bool same;

	if (!version->op || !has_size_and_mtime(status, version->size, version->mtime) ||
	    open_version(keep, place, version, &blob) < 0)
		return false;
	same = blob.form == FORM_PLAIN;
	if (same && version->ctime != sys_nanoseconds(status->stx_ctime)) {
		int file = copy_open_source(place->dirfd, place->name, status);

		same = has_same_metadata(keep, status, file, &blob) &&
		       delta_has_bytes(&blob, file, &keep->copy);
		sys_close(file);
	}
	delta_close(&blob);
	return same;
}

static bool matches_last_blob(struct keep *keep, const struct place *place)
{
	const struct receipt *receipt = keep_last_receipt(keep);
	int store = keep_open_store(keep, receipt), file;
	struct delta blob;
	bool same = delta_open(&blob, store,
			       (struct blob_name){ receipt->op, receipt->record.entry.id }) == 0;

	sys_close(store);
	if (!same)
		return false;
	file = copy_open_source(place->dirfd, place->name, &place->status);
	same = delta_has_bytes(&blob, file, &keep->copy);
	sys_close(file);
	delta_close(&blob);
	return same;
}

// Checks the last entry's copy. `is_quiet`: any change since the entry would have moved the ctime.
static bool has_held_still(struct keep *keep, const struct place *place, bool is_quiet)
{
	const struct entry *entry = &keep_last_receipt(keep)->record.entry;
	struct statx now;

	if (sys_stat(place->dirfd, place->name, &now) < 0 ||
	    !sys_same_inode(&now, &place->status) ||
	    !has_size_and_mtime(&now, entry->size, entry->mtime))
		return false;
	if (keep->copy.was_cloned || (is_quiet && sys_nanoseconds(now.stx_ctime) == entry->ctime))
		return true;
	return matches_last_blob(keep, place);
}

static int attempt_snapshot(struct keep *keep, const struct place *place, struct record record,
			    bool is_tracked)
{
	const struct settings *settings = keep->author->settings;
	bool no_writer =
		is_large(place) && openers_of(place->dirfd, place->name, O_WRONLY) == OPENERS_NONE;
	int64_t ctime = no_writer && openers_cannot_hide(place->dirfd) ? record.entry.ctime : 0;
	struct version version = { 0 };
	bool shared = false;

	if (is_tracked)
		versions_lookup(settings->root, &place->status, &version);
	// Undoing an earlier overwrite must reach the other names, and this is the way to them.
	if (record.kind == RECORD_REMOVE && record.entry.links > 1 && version.opened_at)
		record.entry.flags |= ENTRY_TWIN;
	else if (may_share(keep, &record) && can_link_to(keep, place, &version))
		shared = keep_by_sharing(keep, place, &record, version.op, version.entry) == 0;
	keep->copy.was_cloned = false;
	if (!shared && keep_by_copying(keep, place, &record, settings->max_copy) < 0)
		return -1;
	if (!shared && !has_held_still(keep, place, no_writer || !is_large(place))) {
		keep_cancel_last(keep);
		errno = SNAPSHOT_UNSTEADY;
		return -1;
	}
	if (is_tracked)
		note_blob(keep, place, &version, ctime);
	return 0;
}

int snapshot_take(struct keep *keep, struct place *place, enum record_kind kind, uint64_t flags,
		  bool is_discarded)
{
	for (int attempts = 1;; attempts++) {
		struct record record = keep_describe(keep, kind, place);
		// In a burst, to look up a small file that is being emptied costs more than it
		// saves.
		bool is_brief = is_discarded && !is_large(place) && extent_is_open();
		bool is_tracked = record.entry.links > 1 || (kind == RECORD_OVERWRITE && !is_brief);

		record.entry.flags |= flags;
		if (attempt_snapshot(keep, place, record, is_tracked) == 0)
			return 0;
		if (errno != SNAPSHOT_UNSTEADY || place_refresh(place) < 0)
			return -1;
		errno = place->exists ? SNAPSHOT_UNSTEADY : ENOENT;
		if (!S_ISREG(place->status.stx_mode) ||
		    attempts >= (is_large(place) ? ATTEMPTS_LARGE : ATTEMPTS_SMALL))
			return -1;
	}
}
