// SPDX-License-Identifier: MIT
// Which versions of a path the trash holds.
#include "backends/trash/undo/restore.h"

#include "backends/trash/journal/catalog.h"
#include "common/array.h"
#include "common/path.h"

#include <stdlib.h>

struct version_search {
	const char *root;
	const char *path;
	struct version *found;
	size_t count;
};

static int add_version(struct version_search *search, const struct kept *kept, size_t number,
		       uint64_t mode, uint64_t size)
{
	struct version *version = ARRAY_PUSH(search->found, search->count);

	if (!version)
		return -1;
	*version = (struct version){ kept->operation->id,
				     number,
				     kept->entry.time,
				     mode,
				     size,
				     kept->entry.flags & ENTRY_ASTRAY };
	return 0;
}

static int search_entries(struct version_search *search, const struct operation *operation)
{
	const struct kept *below = NULL;
	size_t before = search->count;
	uint64_t size_below = 0;
	int result = 0;

	for (size_t i = 0; i < operation->count && result == 0; i++) {
		const struct kept *kept = &operation->entries[i];
		const struct entry *entry = &kept->entry;
		struct statx status;

		if (!kept_is_content(kept))
			continue;
		if (strcmp(entry->path, search->path) == 0) {
			result = add_version(search, kept, kept->number, entry->mode,
					     entry->size + size_below);
			size_below = 0;
		} else if (path_within(entry->path, search->path)) {
			below = kept;
			size_below += entry->size;
		} else if (kept_holds(kept, search->path) &&
			   blob_stat(search->root, kept, search->path + strlen(entry->path),
				     &status) == 0) {
			result = add_version(search, kept, kept->number, status.stx_mode,
					     S_ISDIR(status.stx_mode) ? 0 : status.stx_size);
		}
	}
	return result == 0 && below && search->count == before
		       ? add_version(search, below, 0, S_IFDIR, size_below)
		       : result;
}

static int search_operation(struct operation *operation, void *context)
{
	struct version_search *search = context;

	return operation_complete(search->root, operation) < 0 ? -1
							       : search_entries(search, operation);
}

static int newest_first(const void *a, const void *b)
{
	const struct version *left = a, *right = b;

	if (left->op == right->op)
		return (left->number < right->number) - (left->number > right->number);
	return (left->time < right->time) - (left->time > right->time);
}

int restore_versions(const char *root, const char *path, uint64_t op, struct version **versions,
		     size_t *count)
{
	struct version_search search = { root, path, NULL, 0 };

	// The modes in the trash must be true, and a restore that was killed may have nothing else
	// left to do.
	loans_recover(root);
	if ((op ? catalog_each(root, op, op, search_operation, &search)
		: catalog_search(root, &(struct query){ .path = path }, search_operation,
				 &search)) < 0) {
		free(search.found);
		return -1;
	}
	if (search.count > 0)
		qsort(search.found, search.count, sizeof(*search.found), newest_first);
	*versions = search.found;
	*count = search.count;
	return 0;
}
