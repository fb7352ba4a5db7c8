// SPDX-License-Identifier: MIT
#include "backends/trash/journal/kept.h"

#include "backends/trash/journal/operation.h"
#include "common/hash.h"
#include "common/path.h"

void kept_apply_note(struct kept *kept, const struct record *record, size_t head)
{
	const struct note *note = &record->note;
	struct entry *entry = &kept->entry;

	switch (record->kind) {
	case RECORD_CANCEL:
		kept->state = KEPT_CANCELLED;
		break;
	case RECORD_PURGED:
		kept->state = KEPT_PURGED;
		break;
	case RECORD_UNDONE:
		kept->state = KEPT_UNDONE;
		kept->undone_by = note->by;
		kept->reversed_in = note->inode;
		break;
	case RECORD_SUPERSEDED:
		if (kept->state == KEPT_PENDING)
			kept->state = KEPT_SUPERSEDED;
		kept->undone_by = note->by;
		break;
	case RECORD_REDONE:
		if (kept->state != KEPT_PURGED)
			kept->state = KEPT_PENDING;
		kept->undone_by = kept->undoing = 0;
		kept->redone_by = note->by;
		break;
	case RECORD_UNCHANGED:
		if (kept->state == KEPT_PENDING)
			kept->state = KEPT_UNCHANGED;
		break;
	case RECORD_SETTLED:
		kept->settled = record->offset;
		break;
	case RECORD_UNDOING:
		kept->undoing = note->inode;
		break;
	case RECORD_GATHERED:
		kept->head = head;
		kept->item_store = note->path;
		break;
	case RECORD_EXPORTED:
		kept->head = kept->number;
		kept->item = note->path;
		kept->can = note->inode;
		break;
	default:
		// A delta's note names no undo, and format 1 is listed as it always was.
		if (record->kind == RECORD_TAKEN && note->by && kept->operation->header.version > 1)
			kept->undone_by = note->by;
		entry->files -= note->files < entry->files ? note->files : entry->files;
		entry->size -= note->size < entry->size ? note->size : entry->size;
		entry->disk -= note->disk < entry->disk ? note->disk : entry->disk;
	}
}

bool kept_is_change(const struct kept *kept)
{
	return kept->state != KEPT_CANCELLED && kept->state != KEPT_IDLE &&
	       kept->state != KEPT_UNCHANGED;
}

bool kept_stands(const struct kept *kept)
{
	if (kept->state == KEPT_PURGED)
		return !kept->undone_by && kept->operation->header.version > 1;
	return kept->state == KEPT_PENDING;
}

bool kept_is_rename(const struct kept *kept)
{
	return kept->kind == RECORD_MOVE || kept->kind == RECORD_EXCHANGE;
}

bool kept_is_in_place(const struct kept *kept)
{
	return kept->kind == RECORD_OVERWRITE || kept->kind == RECORD_APPEND ||
	       kept->kind == RECORD_ALTER;
}

bool kept_is_content(const struct kept *kept)
{
	return (kept->state == KEPT_PENDING || kept->state == KEPT_SUPERSEDED) &&
	       (kept->kind == RECORD_REMOVE || kept->kind == RECORD_OVERWRITE) &&
	       !(kept->entry.flags & ENTRY_UNKEPT);
}

bool kept_is_bare_directory(const struct kept *kept)
{
	return S_ISDIR(kept->entry.mode) && !(kept->entry.flags & ENTRY_TREE);
}

bool kept_holds(const struct kept *kept, const char *path)
{
	return kept->entry.flags & ENTRY_TREE && path_within(path, kept->entry.path) &&
	       strcmp(path, kept->entry.path) != 0;
}

bool kept_may_have_blob(const struct kept *kept)
{
	return kept->state == KEPT_PENDING || kept->state == KEPT_IDLE ||
	       kept->state == KEPT_SUPERSEDED;
}

bool kept_is_undoable(const struct kept *kept)
{
	return kept->state == KEPT_PENDING && kept->kind != RECORD_LOST &&
	       kept->kind != RECORD_EFFECT && !(kept->entry.flags & ENTRY_ASTRAY);
}

uint64_t inode_key(uint64_t device, uint64_t inode)
{
	return hash_number(hash_number(HASH_START, device), inode);
}

uint64_t kept_inode_key(const struct kept *kept)
{
	return inode_key(kept->entry.device, kept->entry.inode);
}

bool kept_has_inode(const struct kept *kept, const struct statx *status)
{
	return status->stx_ino == kept->entry.inode && sys_device(status) == kept->entry.device;
}

bool kept_is_older_than(const struct kept *kept, const struct statx *status)
{
	return status->stx_mask & STATX_BTIME &&
	       sys_nanoseconds(status->stx_btime) > kept->entry.time;
}
