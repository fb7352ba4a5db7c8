// SPDX-License-Identifier: MIT
// Which versions of a path the trash holds. A file is followed across renames, so an editor's
// backup that was then removed is a version of the file that it was made from.
#include "backends/trash/undo/restore.h"

#include "backends/trash/journal/catalog.h"
#include "common/array.h"
#include "common/path.h"

#include <stdlib.h>

// Each costs a search of its own.
#define MOST_NAMES 8

// Another name that the file has had.
struct other_name {
	char *path;
	int64_t time;   // of the rename
	uint64_t inode; // if it went there; 0 if it came from there
};

struct version_search {
	const char *root;
	const char *path;
	struct version *found;
	size_t count;
	struct other_name names[MOST_NAMES];
	size_t name_count;
	const struct other_name *name; // that is being searched, or NULL for the path itself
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
				     kept->entry.flags & ENTRY_ASTRAY,
				     search->name != NULL,
				     operation_step(kept->operation),
				     kept->entry.flags & ENTRY_VERSIONED };
	return 0;
}

// Whether it is the file's own, and not that of another which has had the name.
static bool is_of_file(const struct other_name *name, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	if (!name)
		return true;
	return name->inode ? entry->time >= name->time && entry->inode == name->inode
			   : entry->time < name->time;
}

// A save by rename makes a file and moves it into place. That name has no past.
static bool follows_creation(const struct kept *move)
{
	const struct kept *first = move->operation->entries;

	for (const struct kept *kept = move; kept-- > first && move - kept < MOST_NAMES;)
		if (kept->kind == RECORD_CREATE && strcmp(kept->entry.path, move->entry.path) == 0)
			return true;
	return false;
}

static void follow_move(struct version_search *search, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	const struct other_name *name = search->name;
	const char *path = name ? name->path : search->path;
	bool leaves = strcmp(entry->path, path) == 0 && (!name || name->inode);
	bool arrives = strcmp(entry->detail, path) == 0 && (!name || !name->inode) &&
		       !follows_creation(kept);
	const char *other = leaves ? entry->detail : entry->path;
	char *copy;

	if ((!leaves && !arrives) || S_ISDIR(entry->mode) || !is_of_file(name, kept) ||
	    search->name_count == MOST_NAMES || strcmp(other, search->path) == 0)
		return;
	copy = strdup(other);
	if (copy)
		search->names[search->name_count++] =
			(struct other_name){ copy, entry->time, leaves ? entry->inode : 0 };
}

static bool is_found(const struct version_search *search, const struct kept *kept)
{
	for (size_t i = 0; i < search->count; i++)
		if (search->found[i].op == kept->operation->id &&
		    search->found[i].number == kept->number)
			return true;
	return false;
}

static int search_other_name(struct version_search *search, const struct operation *operation)
{
	int result = 0;

	for (size_t i = operation->count; i-- > 0 && result == 0;) {
		const struct kept *kept = &operation->entries[i];
		const struct entry *entry = &kept->entry;

		if (kept->kind == RECORD_MOVE && kept_stands(kept))
			follow_move(search, kept);
		else if (kept_is_content(kept) && !S_ISDIR(entry->mode) &&
			 strcmp(entry->path, search->name->path) == 0 &&
			 is_of_file(search->name, kept) && !is_found(search, kept))
			result = add_version(search, kept, kept->number, entry->mode, entry->size);
	}
	return result;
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

		if (kept->kind == RECORD_MOVE && kept_stands(kept) &&
		    !(entry->flags & ENTRY_REMOTE))
			follow_move(search, kept);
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

	if (operation_complete(search->root, operation) < 0)
		return -1;
	return search->name ? search_other_name(search, operation)
			    : search_entries(search, operation);
}

static int search_names(struct version_search *search)
{
	struct query query = { .path = search->path };
	int result = catalog_search(search->root, &query, search_operation, search);

	for (size_t i = 0; i < search->name_count && result == 0; i++) {
		search->name = &search->names[i];
		query.path = search->name->path;
		result = catalog_search(search->root, &query, search_operation, search);
	}
	return result;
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
	struct version_search search = { .root = root, .path = path };
	int result;

	// The modes in the trash must be true, and a restore that was killed may have nothing else
	// left to do.
	loans_recover(root);
	result = op ? catalog_each(root, op, op, search_operation, &search) : search_names(&search);
	while (search.name_count > 0)
		free(search.names[--search.name_count].path);
	if (result < 0) {
		free(search.found);
		return -1;
	}
	if (search.count > 0)
		qsort(search.found, search.count, sizeof(*search.found), newest_first);
	*versions = search.found;
	*count = search.count;
	return 0;
}
