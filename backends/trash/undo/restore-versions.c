// SPDX-License-Identifier: MIT
// Which versions of a path the trash holds. A file is followed across renames, so an editor's
// backup that was then removed is a version of the file that it was made from.
#include "backends/trash/undo/restore.h"

#include "backends/trash/journal/catalog.h"
#include "common/array.h"
#include "common/hash.h"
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
	// Of the operation in hand.
	uint64_t created[MOST_NAMES]; // for its latest entries: a hash of the path, if it was
				      // created
	struct version directory;     // what it has taken from below the path so far
};

static struct version version_of(const struct version_search *search, const struct kept *kept,
				 uint64_t mode, uint64_t size)
{
	return (struct version){ kept->operation->id,
				 kept->number,
				 kept->entry.time,
				 mode,
				 size,
				 kept->entry.flags & ENTRY_ASTRAY,
				 search->name != NULL,
				 operation_step(kept->operation),
				 kept->entry.flags & ENTRY_VERSIONED };
}

static int add_version(struct version_search *search, struct version version)
{
	struct version *slot = ARRAY_PUSH(search->found, search->count);

	if (slot)
		*slot = version;
	return slot ? 0 : -1;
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
static bool follows_creation(const struct version_search *search, const struct kept *move)
{
	uint64_t hash = hash_of_string(move->entry.path);

	for (size_t i = 0; i < MOST_NAMES; i++)
		if (search->created[i] == hash)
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
		       !follows_creation(search, kept);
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

static int search_other_name(struct version_search *search, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	if (S_ISDIR(entry->mode) || strcmp(entry->path, search->name->path) != 0 ||
	    !is_of_file(search->name, kept) || is_found(search, kept))
		return 0;
	return add_version(search, version_of(search, kept, entry->mode, entry->size));
}

static int search_own_name(struct version_search *search, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	uint64_t size = entry->size + search->directory.size;
	struct statx status;

	if (strcmp(entry->path, search->path) == 0) {
		search->directory.size = 0;
		return add_version(search, version_of(search, kept, entry->mode, size));
	}
	if (path_within(entry->path, search->path)) {
		search->directory = version_of(search, kept, S_IFDIR, size);
		search->directory.number = 0;
		return 0;
	}
	if (!kept_holds(kept, search->path) ||
	    blob_stat(search->root, kept, search->path + strlen(entry->path), &status) < 0)
		return 0;
	return add_version(search, version_of(search, kept, status.stx_mode,
					      S_ISDIR(status.stx_mode) ? 0 : status.stx_size));
}

static int search_entry(const struct kept *kept, void *context)
{
	struct version_search *search = context;

	search->created[kept->number % MOST_NAMES] =
		kept->kind == RECORD_CREATE ? hash_of_string(kept->entry.path) : 0;
	if (kept->kind == RECORD_MOVE && kept_stands(kept) &&
	    (search->name || !(kept->entry.flags & ENTRY_REMOTE)))
		follow_move(search, kept);
	if (!kept_is_content(kept))
		return 0;
	return search->name ? search_other_name(search, kept) : search_own_name(search, kept);
}

static int search_operation(struct operation *operation, void *context)
{
	struct version_search *search = context;
	size_t before = search->count;

	memset(search->created, 0, sizeof(search->created));
	search->directory = (struct version){ 0 };
	if (operation_each_entry(search->root, operation, search_entry, search) < 0)
		return -1;
	if (search->directory.op && search->count == before)
		return add_version(search, search->directory);
	return 0;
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
