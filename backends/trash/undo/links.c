// SPDX-License-Identifier: MIT
#include "backends/trash/undo/links.h"

#include "backends/trash/journal/blob.h"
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

struct link_search {
	struct links *links;
	const char *root, *top;
	uint64_t device;
	size_t seen;
};

// Takes the path over.
static void remember(struct links *links, struct map *map, uint64_t key, char *path)
{
	char **slot = path ? ARRAY_PUSH(links->paths, links->count) : NULL;

	if (!slot) {
		free(path);
		return;
	}
	*slot = path;
	map_set(map, key, links->count);
}

void links_note(struct links *links, const struct kept *kept, const char *path)
{
	if (map_get(links->wanted, kept_inode_key(kept)))
		remember(links, &links->restored, kept_inode_key(kept), strdup(path));
}

void links_invalidate(struct links *links)
{
	map_clear(&links->searched);
}

static int search_entry(const struct walk_entry *entry, void *context)
{
	struct link_search *search = context;
	const struct statx *status = &entry->status;
	uint64_t key = inode_key(sys_device(status), status->stx_ino);
	char *path;

	if (++search->seen > MOST_SEARCHED)
		return -1;
	if (S_ISDIR(status->stx_mode)) {
		bool enters = sys_device(status) == search->device &&
			      !text_starts_with(entry->name, VOLUME_STORE_PREFIX) &&
			      sys_access(entry->dirfd, entry->name, R_OK | X_OK) == 0;

		return enters ? WALK_ON : WALK_PAST;
	}
	if (!map_get(search->links->wanted, key) ||
	    asprintf(&path, "%s%s", search->top, entry->path) < 0)
		return WALK_ON;
	if (path_within(path, search->root))
		free(path);
	else
		remember(search->links, &search->links->found, key, path);
	return WALK_ON;
}

static void search_in(struct links *links, const char *root, const struct kept *kept,
		      const char *top)
{
	struct link_search search = { links, root, top, kept->entry.device, 0 };

	if (strlen(top) <= 1 || map_get(&links->searched, hash_of_string(top)))
		return;
	map_set(&links->searched, hash_of_string(top), 1);
	walk(AT_FDCWD, top, &(struct walker){ search_entry, NULL, &search });
}

static const char *look_up(const struct links *links, const struct map *map,
			   const struct kept *kept, struct statx *status)
{
	uint64_t number = map_get(map, kept_inode_key(kept));
	const char *path = number ? links->paths[number - 1] : NULL;

	return path && path_stat(path, status) == 0 ? path : NULL;
}

static const char *find_name(const struct links *links, const struct kept *kept,
			     struct statx *status)
{
	const char *path = look_up(links, &links->found, kept, status);

	if (path && kept_has_inode(kept, status) && !kept_is_older_than(kept, status))
		return path;
	return look_up(links, &links->restored, kept, status);
}

void links_prepare(struct links *links, const char *root, const struct kept *kept, const char *path)
{
	const char *project = kept->operation->header.project, *other;
	char name[BLOB_PATH_SIZE], *directory;
	struct statx status;
	struct blob blob;

	if (kept->kind != RECORD_REMOVE || !(kept->entry.flags & ENTRY_COPY) ||
	    !map_get(links->wanted, kept_inode_key(kept)))
		return;
	if (!find_name(links, kept, &status)) {
		directory = strndup(path, path_dir_length(path));
		if (directory)
			search_in(links, root, kept,
				  *project && path_within(path, project) ? project : directory);
		free(directory);
	}
	other = find_name(links, kept, &status);
	if (!other || blob_find(&blob, root, kept, "") < 0)
		return;
	// An undo gives a file that it has reverted the current time.
	status.stx_mtime = blob.status.stx_mtime;
	if (blob_equals(&blob, AT_FDCWD, other, &status))
		sys_link(AT_FDCWD, other, blob.dirfd, blob_twin_name(name, &kept->entry));
	blob_close(&blob);
}

void links_clear(struct links *links)
{
	for (size_t i = 0; i < links->count; i++)
		free(links->paths[i]);
	free(links->paths);
	map_clear(&links->found);
	map_clear(&links->restored);
	map_clear(&links->searched);
}
