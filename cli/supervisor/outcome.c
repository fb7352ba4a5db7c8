// SPDX-License-Identifier: MIT
#include "cli/supervisor/outcome.h"

#include "common/path.h"

#include <stdlib.h>

struct pending {
	struct keep *keep;
	// What the call changes, if it succeeds.
	struct place *places[2];
	size_t count;
};

// File times move in steps, so a change that closely follows another may leave no trace.
static bool may_be_mistaken(const struct keep *keep, const struct call *call)
{
	const struct entry *entry = &keep->receipts[0].record.entry;

	if (call->kind == CALL_XATTR)
		return !entry->ctime;
	// A copied file leaves its inode free, and one made in its place could look the same.
	return entry->flags & ENTRY_COPY && !(entry->flags & ENTRY_TWIN) && !entry->ctime;
}

// Takes the state of a place as the call begins. False if the call might leave no trace there.
static bool watch(struct pending *pending, struct place *place)
{
	pending->places[pending->count++] = place;
	// The link into the trash has changed the ctime of an existing file.
	if (place->exists)
		return place_refresh(place) == 0 && place->exists;
	return sys_time_is_over(place->parent.stx_ctime, sys_now());
}

static bool watch_call(struct pending *pending, const struct call *call)
{
	struct keep *keep = pending->keep;

	if (keep->receipt_count == 0 || keep->from.sandboxed || may_be_mistaken(keep, call))
		return false;
	// An existing file that was opened and not changed is settled as unchanged later.
	if (call->kind == CALL_OPEN && keep->from.exists)
		return false;
	if (call->kind == CALL_LINK)
		return watch(pending, &keep->to);
	if (!watch(pending, &keep->from))
		return false;
	return !call->to || !keep->to.exists || watch(pending, &keep->to);
}

struct pending *pending_new(struct keep *keep, const struct call *call)
{
	struct pending found = { .keep = keep }, *pending = NULL;

	if (watch_call(&found, call))
		pending = malloc(sizeof(*pending));
	if (!pending) {
		keep_free(keep);
		return NULL;
	}
	place_close(&keep->from);
	place_close(&keep->to);
	*pending = found;
	return pending;
}

static bool is_as_before(const char *path, const struct statx *before)
{
	struct statx now;

	return path_stat(path, &now) == 0 && sys_same_inode(&now, before) &&
	       now.stx_size == before->stx_size && now.stx_mode == before->stx_mode &&
	       now.stx_uid == before->stx_uid && now.stx_gid == before->stx_gid &&
	       sys_nanoseconds(now.stx_mtime) == sys_nanoseconds(before->stx_mtime) &&
	       sys_nanoseconds(now.stx_ctime) == sys_nanoseconds(before->stx_ctime);
}

// A new file may be gone again already, so only its directory can show that it was never made.
static bool is_untouched(struct place *place)
{
	if (place->exists)
		return is_as_before(place->path.bytes, &place->status);
	text_cut(&place->path, place->parent_length);
	return is_as_before(place->path.bytes, &place->parent);
}

void pending_settle(struct pending *pending)
{
	bool failed = pending != NULL;

	for (size_t i = 0; failed && i < pending->count; i++)
		failed = is_untouched(pending->places[i]);
	if (failed)
		keep_cancel(pending->keep);
	pending_drop(pending);
}

void pending_drop(struct pending *pending)
{
	if (pending)
		keep_free(pending->keep);
	free(pending);
}
