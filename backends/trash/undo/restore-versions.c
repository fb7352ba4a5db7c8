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
	const uint64_t *created;  // see struct version_scan
	struct version directory; // what it has taken from below the path so far
	size_t earlier;           // the count before it
	size_t last_entry;        // the last that was near the path, or 0
	struct version_search *next_touched;
};

// One pass over the journals, for any number of paths.
struct version_scan {
	struct path_set paths;
	struct version_search *searches; // one for each
	// Of the operation in hand.
	uint64_t created[MOST_NAMES]; // for its latest entries: a hash of the path, if it was
				      // created
	struct version_search *touched;
	const struct kept *kept;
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

static int search_member(const char *const *member, void *context)
{
	struct version_scan *scan = context;
	struct version_search *search = &scan->searches[member - scan->paths.paths];
	const struct kept *kept = scan->kept;

	if (search->last_entry == kept->number)
		return 0;
	if (!search->last_entry) {
		search->created = scan->created;
		search->directory = (struct version){ 0 };
		search->earlier = search->count;
		search->next_touched = scan->touched;
		scan->touched = search;
	}
	search->last_entry = kept->number;
	if (kept->kind == RECORD_MOVE && kept_stands(kept) &&
	    (search->name || !(kept->entry.flags & ENTRY_REMOTE)))
		follow_move(search, kept);
	if (!kept_is_content(kept))
		return 0;
	return search->name ? search_other_name(search, kept) : search_own_name(search, kept);
}

static int search_entry(const struct kept *kept, void *context)
{
	struct version_scan *scan = context;
	int result;

	scan->created[kept->number % MOST_NAMES] =
		kept->kind == RECORD_CREATE ? hash_of_string(kept->entry.path) : 0;
	scan->kept = kept;
	result = path_set_each_near(&scan->paths, kept->entry.path, search_member, scan);
	if (result != 0 || kept->kind != RECORD_MOVE)
		return result;
	return path_set_each_near(&scan->paths, kept->entry.detail, search_member, scan);
}

static int search_operation(struct operation *operation, void *context)
{
	struct version_scan *scan = context;
	int result;

	memset(scan->created, 0, sizeof(scan->created));
	result = operation_each_entry(scan->searches->root, operation, search_entry, scan);
	for (; scan->touched; scan->touched = scan->touched->next_touched) {
		struct version_search *search = scan->touched;

		search->last_entry = 0;
		if (result == 0 && search->directory.op && search->count == search->earlier)
			result = add_version(search, search->directory);
	}
	return result;
}

// `op` may name the only operation to search.
static int search_name(struct version_search *search, const char *path, uint64_t op)
{
	struct version_scan scan = { { &path, 1 }, .searches = search };

	if (op)
		return catalog_each(search->root, op, op, search_operation, &scan);
	return catalog_search(search->root, &(struct query){ .path = path }, search_operation,
			      &scan);
}

static void clear_search(struct version_search *search)
{
	while (search->name_count > 0)
		free(search->names[--search->name_count].path);
	free(search->found);
	search->found = NULL;
}

static int newest_first(const void *a, const void *b)
{
	const struct version *left = a, *right = b;

	if (left->op == right->op)
		return (left->number < right->number) - (left->number > right->number);
	return (left->time < right->time) - (left->time > right->time);
}

static void hand_over(struct version_search *search, struct version **versions, size_t *count)
{
	if (search->count > 0)
		qsort(search->found, search->count, sizeof(*search->found), newest_first);
	*versions = search->found;
	*count = search->count;
	search->found = NULL;
}

int restore_versions(const char *root, const char *path, uint64_t op, struct version **versions,
		     size_t *count)
{
	struct version_search search = { .root = root, .path = path };
	int result;

	// The modes in the trash must be true, and a restore that was killed may have nothing else
	// left to do.
	loans_recover(root);
	result = search_name(&search, path, op);
	for (size_t i = 0; !op && i < search.name_count && result == 0; i++) {
		search.name = &search.names[i];
		result = search_name(&search, search.name->path, 0);
	}
	if (result == 0)
		hand_over(&search, versions, count);
	clear_search(&search);
	return result;
}

struct version_scan *version_scan_new(const char *root, char *const *paths, size_t count)
{
	struct version_scan *scan = calloc(1, sizeof(*scan));
	char *scope = strdup(*paths);
	int result = scan && scope ? path_set_init(&scan->paths, paths, count) : -1;

	if (result == 0 && !(scan->searches = calloc(count, sizeof(*scan->searches))))
		result = -1;
	for (size_t i = 0; result == 0 && i < scan->paths.count; i++) {
		scan->searches[i] = (struct version_search){ root, .path = scan->paths.paths[i] };
		scope[path_common_length(scope, scan->paths.paths[i])] = '\0';
	}
	loans_recover(root);
	if (result == 0)
		result = catalog_search(root,
					&(struct query){ .path = *scope == '/' ? scope : NULL },
					search_operation, scan);
	free(scope);
	if (result == 0)
		return scan;
	version_scan_free(scan);
	return NULL;
}

void version_scan_free(struct version_scan *scan)
{
	if (!scan)
		return;
	for (size_t i = 0; scan->searches && i < scan->paths.count; i++)
		clear_search(&scan->searches[i]);
	free(scan->searches);
	free(scan->paths.paths);
	free(scan);
}

struct neighbours {
	const char *const *first;
	size_t count;
};

static int count_neighbour(const char *const *member, void *context)
{
	struct neighbours *neighbours = context;

	if (neighbours->count++ == 0)
		neighbours->first = member;
	return neighbours->count > 1;
}

bool version_scan_take(struct version_scan *scan, const char *path, struct version **versions,
		       size_t *count)
{
	struct neighbours near = { 0 };
	struct version_search *search;

	path_set_each_near(&scan->paths, path, count_neighbour, &near);
	if (near.count != 1 || strcmp(*near.first, path) != 0)
		return false;
	search = &scan->searches[near.first - scan->paths.paths];
	if (!search->found || search->name_count > 0)
		return false;
	hand_over(search, versions, count);
	return true;
}
