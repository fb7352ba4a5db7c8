// SPDX-License-Identifier: MIT
#include "backends/trash/undo/names.h"

#include "backends/trash/keep/store.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/walk.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

// A project may be a whole home.
#define MOST_SEARCHED 200000

struct name {
	char *path;
	bool has_others;
};

struct name_search {
	struct names *names;
	const char *top;
	uint64_t device;
	size_t seen;
};

void names_note_arrival(struct names *names, const char *path)
{
	char *copy = strdup(path);
	char **slot = copy ? ARRAY_PUSH(names->arrivals, names->arrival_count) : NULL;

	if (slot)
		*slot = copy;
	else
		free(copy);
}

static int search_entry(const struct walk_entry *entry, void *context)
{
	struct name_search *search = context;
	struct names *names = search->names;
	const struct statx *status = &entry->status;
	struct name *name;
	char *path;

	if (entry->depth == 0)
		search->device = sys_device(status);
	if (++search->seen > MOST_SEARCHED || asprintf(&path, "%s%s", search->top, entry->path) < 0)
		return -1;
	if (!S_ISREG(status->stx_mode)) {
		bool enters = S_ISDIR(status->stx_mode) && sys_device(status) == search->device &&
			      !text_starts_with(entry->name, VOLUME_STORE_PREFIX) &&
			      !path_within(path, names->root) &&
			      sys_access(entry->dirfd, entry->name, R_OK | X_OK) == 0;

		free(path);
		return enters ? WALK_ON : WALK_PAST;
	}
	name = ARRAY_PUSH(names->items, names->count);
	if (!name) {
		free(path);
		return -1;
	}
	*name = (struct name){ path, status->stx_nlink > 1 };
	return map_set(&names->found, inode_key(sys_device(status), status->stx_ino), names->count);
}

static void search(struct names *names, const char *top)
{
	walk(AT_FDCWD, top,
	     &(struct walker){ search_entry, NULL, &(struct name_search){ names, .top = top } });
}

static const char *look_up(struct names *names, struct inode_ref ref, struct statx *status)
{
	uint64_t key = inode_key(ref.device, ref.inode), number = map_get(&names->found, key);
	const struct name *name = number ? &names->items[number - 1] : NULL;

	if (!name)
		return NULL;
	if (path_stat(name->path, status) == 0 && status->stx_ino == ref.inode)
		return inode_ref_matches(ref, status) ? name->path : NULL;
	// That name has gone since, and only a new search can find the others.
	if (name->has_others)
		map_clear(&names->searched);
	map_set(&names->found, key, 0);
	return NULL;
}

const char *names_find(struct names *names, struct inode_ref ref, const char *top,
		       struct statx *status)
{
	const char *path;

	for (size_t i = 0; i < names->arrival_count; i++) {
		search(names, names->arrivals[i]);
		free(names->arrivals[i]);
	}
	names->arrival_count = 0;
	path = look_up(names, ref, status);
	if (path || strlen(top) <= 1 || map_get(&names->searched, hash_of_string(top)))
		return path;
	map_set(&names->searched, hash_of_string(top), 1);
	search(names, top);
	return look_up(names, ref, status);
}

void names_clear(struct names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i].path);
	for (size_t i = 0; i < names->arrival_count; i++)
		free(names->arrivals[i]);
	free(names->items);
	free(names->arrivals);
	map_clear(&names->found);
	map_clear(&names->searched);
}
