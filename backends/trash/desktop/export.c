// SPDX-License-Identifier: MIT
#include "backends/trash/desktop/export.h"

#include "backends/trash/desktop/item.h"
#include "backends/trash/desktop/xdg-trash.h"
#include "backends/trash/journal/blob.h"
#include "backends/trash/keep/journal.h"
#include "common/copy.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/path.h"

#include <stdlib.h>
#include <unistd.h>

// An entry's part in an item. Entries are named by their numbers, and 0 is none.
struct member {
	size_t head;
	size_t next;   // in the item, where a directory comes before what it held
	size_t last;   // of a head
	bool filled;   // a directory that holds others
	bool precious; // of a head: the item holds more than scratch
};

struct handover {
	const char *root;
	const char *home_can;
	const struct operation *operation;
	struct member *members;
	const char *store_path; // that `store` and `can` were opened for
	int store;
	struct xdg_trash can;
	struct journal_space journal;
	struct copy_space copy;
};

static const struct kept *entry_at(const struct handover *handover, size_t number)
{
	return &handover->operation->entries[number - 1];
}

static bool was_removed(const struct kept *kept)
{
	return kept->kind == RECORD_REMOVE && kept->state == KEPT_PENDING && !kept->head &&
	       !(kept->entry.flags & (ENTRY_REPLACED | ENTRY_ASTRAY | ENTRY_REMOTE));
}

// Undo looks for a copy's twin beside it, under a longer name.
static bool can_move(const struct kept *kept, const struct kept *head)
{
	const char *name = path_name(kept->entry.path);
	bool too_long =
		kept->entry.flags & ENTRY_COPY && strlen(name) + strlen(BLOB_TWIN) > NAME_MAX;

	return !(kept->entry.flags & ENTRY_TWIN) &&
	       (kept == head || !(too_long || text_ends_with(name, BLOB_TWIN)));
}

static void join(struct handover *handover, size_t head, size_t number)
{
	struct member *members = handover->members;

	members[number].head = head;
	if (number != head)
		members[members[head].last].next = number;
	members[head].last = number;
	members[head].precious |= !(entry_at(handover, number)->entry.flags & ENTRY_SCRATCH);
}

// An earlier holder of a name that is taken becomes an item of its own.
static int group(struct handover *handover)
{
	struct member *members = handover->members;
	struct map places = { 0 };
	int result = 0;

	for (size_t number = handover->operation->count; number > 0 && result == 0; number--) {
		const char *path = entry_at(handover, number)->entry.path;
		uint64_t place = hash_of_string(path);
		size_t directory =
			map_get(&places, hash_bytes(HASH_START, path, path_dir_length(path)));
		bool inside = directory && kept_is_bare_directory(entry_at(handover, directory)) &&
			      members[map_get(&places, place)].head != members[directory].head;

		if (!was_removed(entry_at(handover, number)))
			continue;
		join(handover, inside ? members[directory].head : number, number);
		members[directory].filled |= inside;
		if (inside || S_ISDIR(entry_at(handover, number)->entry.mode))
			result = map_set(&places, place, number);
	}
	map_clear(&places);
	return result;
}

// The store that holds the item's blobs, or NULL if it cannot go as a whole.
static const char *store_of_item(const struct handover *handover, size_t head)
{
	const char *store = NULL;

	for (size_t number = head; number; number = handover->members[number].next) {
		const struct kept *kept = entry_at(handover, number);

		if (!can_move(kept, entry_at(handover, head)))
			return NULL;
		if (kept_is_bare_directory(kept))
			continue;
		if (store && strcmp(store, kept->entry.store) != 0)
			return NULL;
		store = kept->entry.store;
	}
	return store ? store : "";
}

// Items of one store come in long runs, so the last store and its can are held open.
static int reach_can(struct handover *handover, const char *store)
{
	const char *path = *store ? store : handover->root;

	if (!handover->store_path || strcmp(handover->store_path, store) != 0) {
		sys_close(handover->store);
		xdg_trash_close(&handover->can);
		handover->store_path = store;
		handover->store = store_open(path);
		if (handover->store >= 0)
			xdg_trash_open_near(&handover->can, handover->home_can, path);
	}
	return handover->can.files < 0 ? -1 : 0;
}

static int add_note(struct handover *handover, enum record_kind kind, struct note note)
{
	return journal_add(handover->root, handover->operation->id,
			   &(struct record){ kind, .note = note }, &handover->journal);
}

static void copy_attributes(struct handover *handover, const struct kept *kept, int directory,
			    const char *name)
{
	struct blob blob;
	int from, to;

	if (blob_find(&blob, handover->root, kept, "") < 0)
		return;
	from = copy_open_source(blob.dirfd, blob.name, &blob.status);
	to = sys_open(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	if (from >= 0 && to >= 0)
		copy_metadata(from, to, &blob.status, &handover->copy);
	sys_close(from);
	sys_close(to);
	blob_close(&blob);
}

static int make_directory(struct handover *handover, const struct kept *kept, int directory,
			  const char *name)
{
	const struct entry *entry = &kept->entry;
	const struct member *member = &handover->members[kept->number];
	// It must be writable to be filled, or to be moved.
	mode_t rights = member->filled || member->head == kept->number ? S_IRWXU : 0;

	if (sys_mkdir(directory, name, S_IRWXU) < 0)
		return -1;
	if (entry->flags & ENTRY_COPY)
		copy_attributes(handover, kept, directory, name);
	SYS(fchownat, directory, (long)name, (long)entry->uid, (long)entry->gid,
	    AT_SYMLINK_NOFOLLOW);
	sys_set_mtime(directory, name, entry->mtime);
	return sys_chmod(directory, name, (mode_t)entry->mode | rights);
}

// `below` is the entry's path within the tree.
static int put_in_tree(struct handover *handover, const struct kept *kept, int tree,
		       const char *below)
{
	int directory = path_open_dir(tree, below, path_dir_length(below)), result = -1;
	char blob[BLOB_PATH_SIZE];

	store_blob_path(blob, handover->operation->id, kept->entry.id, "");
	if (directory >= 0 && kept_is_bare_directory(kept))
		result = make_directory(handover, kept, directory, path_name(below));
	else if (directory >= 0)
		result = sys_rename(handover->store, blob, directory, path_name(below),
				    RENAME_NOREPLACE);
	// The last to be put back was the first to be removed, and saw the directory's true time.
	if (result == 0)
		sys_set_mtime(directory, ".", kept->entry.folder_mtime);
	sys_close(directory);
	return result;
}

static int note_gathered(struct handover *handover, const struct kept *kept,
			 const struct kept *head)
{
	return add_note(handover, RECORD_GATHERED,
			(struct note){ kept->entry.id, head->entry.id,
				       .path = kept == head ? handover->store_path : "" });
}

// Builds again, within the store, a tree that was removed file by file.
static int gather(struct handover *handover, const struct kept *head, const char *path)
{
	size_t number = handover->members[head->number].next, start = strlen(head->entry.path) + 1;
	int tree, result = 0;

	if (store_make_blobs(handover->store, handover->operation->id) < 0 ||
	    note_gathered(handover, head, head) < 0 ||
	    make_directory(handover, head, handover->store, path) < 0)
		return -1;
	tree = sys_open(handover->store, path, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
	for (; number && result == 0; number = handover->members[number].next) {
		const struct kept *kept = entry_at(handover, number);

		result = note_gathered(handover, kept, head) < 0
				 ? -1
				 : put_in_tree(handover, kept, tree, kept->entry.path + start);
	}
	sys_close(tree);
	return result;
}

static void publish(struct handover *handover, const struct kept *head, const char *path)
{
	const struct xdg_trash *can = &handover->can;
	char buffer[PATH_MAX];
	struct text item = TEXT_OVER(buffer);
	struct statx status;
	const char *name;

	xdg_trash_name(can, head, &item);
	name = path_name(buffer);
	if (item.overflowed || sys_stat(handover->store, path, &status) < 0 ||
	    add_note(handover, RECORD_EXPORTED,
		     (struct note){ head->entry.id, .inode = xdg_trash_identity(can),
				    .path = buffer }) < 0 ||
	    xdg_trash_add_info(can, name, head) < 0)
		return;
	if (sys_rename(handover->store, path, can->files, name, RENAME_NOREPLACE) < 0)
		xdg_trash_remove_info(can, name);
}

static void export_item(struct handover *handover, const struct kept *head)
{
	const char *store = store_of_item(handover, head->number);
	char path[BLOB_PATH_SIZE];

	desktop_waiting_path(path, head);
	if (store && !xdg_trash_involves(handover->home_can, head->entry.path) &&
	    reach_can(handover, store) == 0 && xdg_trash_takes(&handover->can, head->entry.path) &&
	    (!kept_is_bare_directory(head) || gather(handover, head, path) == 0))
		publish(handover, head, path);
}

void desktop_export(const char *root, const char *home_can, uint64_t op)
{
	struct operation *operation = operation_load(root, op);
	struct handover *handover = operation ? malloc(sizeof(*handover)) : NULL;

	// What an undo moves out of its way is part of that undo, not something the user removed.
	if (!handover || operation->header.depth > 0)
		goto done;
	handover->root = root;
	handover->home_can = home_can;
	handover->operation = operation;
	handover->store_path = NULL;
	handover->store = handover->can.files = handover->can.info = -1;
	handover->members = calloc(operation->count + 1, sizeof(*handover->members));
	if (handover->members && group(handover) == 0)
		for (size_t number = 1; number <= operation->count; number++)
			if (handover->members[number].precious)
				export_item(handover, entry_at(handover, number));
	sys_close(handover->store);
	xdg_trash_close(&handover->can);
	free(handover->members);
done:
	free(handover);
	operation_free(operation);
}
