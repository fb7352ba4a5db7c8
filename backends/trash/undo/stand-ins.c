// SPDX-License-Identifier: MIT
#include "backends/trash/undo/stand-ins.h"

#include "common/array.h"

#include <stdlib.h>

struct known_stand_in {
	struct inode_ref copy;
	int64_t replaces_at; // the time of the entry that kept the original
	size_t older;        // the previous item for that inode number, or 0
};

void stand_ins_add(struct stand_ins *stand_ins, const struct stand_in *stand_in)
{
	uint64_t key = inode_key(stand_in->original.device, stand_in->original.inode);
	struct known_stand_in *item = ARRAY_PUSH(stand_ins->items, stand_ins->count);

	if (!item)
		return;
	*item = (struct known_stand_in){ stand_in->copy, stand_in->original.time,
					 map_get(&stand_ins->newest, key) };
	map_set(&stand_ins->newest, key, stand_ins->count);
}

static void add_once(struct inodes *inodes, struct inode_ref ref)
{
	for (size_t i = 0; i < inodes->count; i++)
		if (inodes->items[i].inode == ref.inode && inodes->items[i].time == ref.time)
			return;
	if (inodes->count < MOST_INODES)
		inodes->items[inodes->count++] = ref;
}

struct inodes stand_ins_of(const struct stand_ins *stand_ins, struct inode_ref original)
{
	struct inodes inodes = { { original }, 1 };

	// A stand-in may have been removed in its turn, and have one of its own.
	for (size_t i = 0; i < inodes.count; i++) {
		const struct inode_ref ref = inodes.items[i];
		size_t number = map_get(&stand_ins->newest, inode_key(ref.device, ref.inode));

		for (; number; number = stand_ins->items[number - 1].older)
			if (stand_ins->items[number - 1].replaces_at >= ref.time)
				add_once(&inodes, stand_ins->items[number - 1].copy);
	}
	return inodes;
}

void stand_ins_clear(struct stand_ins *stand_ins)
{
	free(stand_ins->items);
	map_clear(&stand_ins->newest);
}

struct inode_ref inode_ref_of(const struct entry *entry)
{
	return (struct inode_ref){ entry->device, entry->inode, entry->time };
}

bool inode_ref_matches(struct inode_ref ref, const struct statx *status)
{
	const struct kept kept = {
		.entry = { .device = ref.device, .inode = ref.inode, .time = ref.time }
	};

	return kept_has_inode(&kept, status) && !kept_is_older_than(&kept, status);
}

bool inodes_include(const struct inodes *inodes, const struct statx *status)
{
	for (size_t i = 0; i < inodes->count; i++)
		if (inode_ref_matches(inodes->items[i], status))
			return true;
	return false;
}
