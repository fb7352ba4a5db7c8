// SPDX-License-Identifier: MIT
#include "backends/trash/undo/links.h"

#include "backends/trash/journal/catalog.h"
#include "backends/trash/undo/putback.h"
#include "backends/trash/undo/trace.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/path.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

// From a `linked` note.
struct tree_link {
	char *inside;
	uint64_t inode;
	size_t previous; // in the same tree, or 0
};

struct reading_notes {
	struct links *links;
	uint64_t op;
};

static uint64_t entry_key(uint64_t op, uint64_t entry)
{
	return hash_number(hash_number(HASH_START, op), entry);
}

static int take_tree_link(const struct record *record, void *context)
{
	const struct reading_notes *reading = context;
	struct links *links = reading->links;
	struct tree_link *link;
	uint64_t key;

	if (record->kind != RECORD_LINKED)
		return 0;
	key = entry_key(reading->op, record->note.entry);
	link = ARRAY_PUSH(links->in_trees, links->in_tree_count);
	if (!link)
		return -1;
	*link = (struct tree_link){ strdup(record->note.path), record->note.inode,
				    map_get(&links->trees, key) };
	return link->inside ? map_set(&links->trees, key, links->in_tree_count) : -1;
}

static int take_stand_in(const struct record *record, void *context)
{
	const struct reading_notes *reading = context;

	if (record->kind == RECORD_STAND_IN) {
		stand_ins_add(&reading->links->stand_ins, &record->stand_in);
		names_note_arrival(&reading->links->names, record->stand_in.path);
	}
	return 0;
}

static void read_notes(struct links *links, uint64_t op, reader_visit *take)
{
	struct reader reader;

	if (reader_open_journal(&reader, links->names.root, op) < 0)
		return;
	reader_each(&reader, 0, READ_NO_ENTRIES, take, &(struct reading_notes){ links, op });
	reader_close(&reader);
}

static int list_repair(struct operation *operation, void *repairs)
{
	return operation->header.depth > 0 ? ids_add(repairs, operation->id) : 0;
}

void links_begin(struct links *links, struct repair *repair, struct plan *plan)
{
	struct net *net = &plan->net;
	struct ids repairs = { 0 };
	struct map read = { 0 };
	uint64_t oldest = UINT64_MAX;

	links->repair = repair;
	links->plan = plan;
	links->names.root = repair->author.settings->root;
	for (uint32_t number = 1; number < net->timeline.count; number++) {
		const struct event *event = &net->timeline.events[number];
		uint64_t op = timeline_operation(&net->timeline, number)->id;

		if (!(event->flags & EVENT_IN_SPAN))
			continue;
		oldest = MIN(oldest, op);
		if (net_is(net, event->node, NODE_TREE) && !map_get(&read, op)) {
			map_set(&read, op, 1);
			read_notes(links, op, take_tree_link);
		}
	}
	map_clear(&read);
	links->in_use = net->split.count > 0 || net->shared.count > 0 || links->in_tree_count > 0;
	if (links->in_use)
		catalog_each(links->names.root, oldest, UINT64_MAX, list_repair, &repairs);
	while (repairs.count > 0)
		read_notes(links, repairs.items[--repairs.count], take_stand_in);
	free(repairs.items);
}

void links_pass_over(struct links *links, const struct kept *kept)
{
	if (links->in_use && kept->entry.links > 1 && kept_is_in_place(kept))
		map_set(&links->unreverted, kept_inode_key(kept), 1);
}

// Whether the file differs from the entry's copy only by changes of the span that the undo has
// passed over. Other bytes may be later work.
static bool is_unreverted(struct links *links, const struct kept *kept, const struct blob *copy,
			  const char *path, struct statx status)
{
	if (!S_ISREG(kept->entry.mode) || !map_get(&links->unreverted, kept_inode_key(kept)))
		return false;
	if (map_get(&links->reverted, inode_key(sys_device(&status), status.stx_ino)) ||
	    trace_is_as_last_seen(links->plan, kept_inode_key(kept), path, &status))
		return true;
	status.stx_mode = copy->status.stx_mode;
	return putback_is_version(copy, AT_FDCWD, path, status);
}

// Looks in the entry's project, or else beside `path`, for a name of the file to join its copy to.
static const char *find_other_name(struct links *links, const struct kept *kept, const char *path,
				   struct inode_ref file, const struct blob *copy)
{
	const struct inodes inodes = stand_ins_of(&links->stand_ins, file);
	const char *project = kept->operation->header.project, *other = NULL;
	char *top = *project && path_within(path, project) ? strdup(project)
							   : strndup(path, path_dir_length(path));
	struct statx status;

	for (size_t i = 0; top && !other && i < inodes.count; i++) {
		other = names_find(&links->names, inodes.items[i], top, &status);
		if (other && !putback_is_version(copy, AT_FDCWD, other, status) &&
		    !is_unreverted(links, kept, copy, other, status))
			other = NULL;
	}
	free(top);
	return other;
}

// Lays a link to the file beside the blob, where putback_entry prefers it.
static void choose_twin(struct links *links, const struct kept *kept, const char *path)
{
	char buffer[BLOB_PATH_SIZE];
	const char *twin = blob_twin_name(buffer, &kept->entry), *other;
	struct blob blob;

	putback_drop_changed_twin(links->repair, kept);
	if (blob_find_cached(&blob, links->names.root, kept, &links->repair->blobs) < 0)
		return;
	if (sys_access(blob.dirfd, twin, F_OK) < 0) {
		other = find_other_name(links, kept, path, inode_ref_of(&kept->entry), &blob);
		if (other)
			sys_link(AT_FDCWD, other, blob.dirfd, twin);
	}
	blob_close(&blob);
}

void links_prepare(struct links *links, const struct kept *kept, const char *path)
{
	links->repair->inodes = stand_ins_of(&links->stand_ins, inode_ref_of(&kept->entry));
	if (blob_may_have_twin(kept))
		choose_twin(links, kept, path);
}

// Takes what has come back to `path` for the file, unless it is known as that already.
static void note_stand_in(struct links *links, struct inode_ref file, const char *path)
{
	const struct inodes inodes = stand_ins_of(&links->stand_ins, file);
	struct record record = { RECORD_STAND_IN, .stand_in = { file, .path = path } };
	struct statx status;

	if (path_stat(path, &status) < 0 || inodes_include(&inodes, &status))
		return;
	record.stand_in.copy = (struct inode_ref){ sys_device(&status), status.stx_ino,
						   sys_clock(CLOCK_REALTIME) };
	repair_record_own(links->repair, &record);
	if (links->in_use)
		stand_ins_add(&links->stand_ins, &record.stand_in);
}

// Replaces the copy at the repair's place. It needs no entry, since no byte changes.
static void replace_by_link(struct repair *repair, const char *other)
{
	const struct place *place = &repair->keep->from;
	const char *staged = REPAIR_STAGING "-link";
	struct statx directory;

	if (sys_stat(place->dirfd, "", &directory) < 0)
		return;
	copy_remove(place->dirfd, staged, S_IFREG);
	if (sys_link(AT_FDCWD, other, place->dirfd, staged) == 0)
		sys_rename(place->dirfd, staged, place->dirfd, place->name, 0);
	copy_remove(place->dirfd, staged, S_IFREG);
	sys_set_mtime(place->dirfd, ".", sys_nanoseconds(directory.stx_mtime));
}

static void join_in_tree(struct links *links, const struct kept *tree, const char *top,
			 const struct tree_link *link)
{
	const struct inode_ref file = { tree->entry.device, link->inode, tree->entry.time };
	struct blob copy = { .dirfd = -1 };
	const char *other;
	char *path;

	if (asprintf(&path, "%s%s", top, link->inside) < 0)
		return;
	if (blob_find_in(&copy, path_open_dir(AT_FDCWD, top, strlen(top)), "", "", link->inside) ==
		    0 &&
	    S_ISREG(copy.status.stx_mode) && copy.status.stx_nlink == 1) {
		other = find_other_name(links, tree, top, file, &copy);
		if (other && repair_enter(links->repair, path) == 0)
			replace_by_link(links->repair, other);
		note_stand_in(links, file, path);
	}
	blob_close(&copy);
	free(path);
}

void links_finish(struct links *links, const struct kept *kept, const char *path)
{
	size_t number = map_get(&links->trees, entry_key(kept->operation->id, kept->entry.id));
	struct statx status;

	if (links->in_use && (kept_is_in_place(kept) || blob_may_have_twin(kept)) &&
	    path_stat(path, &status) == 0)
		map_set(&links->reverted, inode_key(sys_device(&status), status.stx_ino), 1);
	if (links->in_use &&
	    (kept_is_rename(kept) || (kept_is_content(kept) && !kept_is_bare_directory(kept))))
		names_note_arrival(&links->names, path);
	if (kept_is_content(kept) && S_ISREG(kept->entry.mode))
		note_stand_in(links, inode_ref_of(&kept->entry), path);
	for (; number; number = links->in_trees[number - 1].previous)
		join_in_tree(links, kept, path, &links->in_trees[number - 1]);
}

void links_clear(struct links *links)
{
	for (size_t i = 0; i < links->in_tree_count; i++)
		free(links->in_trees[i].inside);
	free(links->in_trees);
	map_clear(&links->trees);
	map_clear(&links->unreverted);
	map_clear(&links->reverted);
	names_clear(&links->names);
	stand_ins_clear(&links->stand_ins);
}
