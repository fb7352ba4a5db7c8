// SPDX-License-Identifier: MIT
// A note is a link in the home store that points to a mount point, and is named by a hash of that
// path and the device.
#include "backends/trash/keep/volumes.h"

#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/sys.h"

#include <stdatomic.h>
#include <string.h>

#define NOTES "volumes"
#define NOTE_PATH_SIZE (sizeof(NOTES "/") + ID_SIZE)
// A signal handler's stack must hold one.
#define MOUNT_POINT_SIZE 512

static const char *note_path(char buffer[NOTE_PATH_SIZE], uint64_t device, const struct text *point)
{
	struct text path = text_over(buffer, NOTE_PATH_SIZE);

	text_add(&path, NOTES "/");
	text_add_number(&path,
			hash_bytes(hash_number(HASH_START, device), point->bytes, point->length),
			ID_BASE);
	return buffer;
}

// Shortens a path to its directory. False at "/", which is never away.
static bool climb(struct text *path)
{
	text_cut(path, path_dir_length(path->bytes));
	return path->length > 1;
}

// Returns the home store, or -1 if the entry is on its volume.
static int open_unless_at_home(const char *root, const struct entry *entry)
{
	int home = store_open(root);
	struct statx status;

	if (home >= 0 && sys_stat(home, "", &status) == 0 && sys_device(&status) != entry->device)
		return home;
	sys_close(home);
	return -1;
}

static void write_note(int home, uint64_t device, const struct text *point)
{
	char note[NOTE_PATH_SIZE];

	SYS(mkdirat, home, (long)NOTES, S_IRWXU);
	sys_chmod(home, NOTES, S_IRWXU);
	SYS(symlinkat, (long)point->bytes, home, (long)note_path(note, device, point));
}

// Where the top of a volume is not the user's to write to, its store lies in a directory below.
static void note_store(const char *root, const char *store)
{
	static _Atomic uint64_t last_store;
	char buffer[MOUNT_POINT_SIZE];
	struct text directory = TEXT_OVER(buffer);
	struct statx status;
	int home;

	if (atomic_exchange(&last_store, hash_of_string(store)) == hash_of_string(store))
		return;
	text_add_bytes(&directory, store, path_dir_length(store));
	if (sys_stat(AT_FDCWD, buffer, &status) < 0 ||
	    status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return;
	home = store_open(root);
	write_note(home, 0, &directory);
	sys_close(home);
}

void volumes_note(const char *root, const struct entry *entry)
{
	static _Atomic uint64_t last_device;
	char buffer[MOUNT_POINT_SIZE];
	struct text point = TEXT_OVER(buffer);
	struct statx status;
	int home;

	if (*entry->store)
		note_store(root, entry->store);
	if (entry->flags & ENTRY_ASTRAY || *entry->path != '/' ||
	    atomic_exchange(&last_device, entry->device) == entry->device)
		return;
	home = open_unless_at_home(root, entry);
	text_add(&point, entry->path);
	while (home >= 0 && climb(&point)) {
		if (sys_stat(AT_FDCWD, buffer, &status) < 0 ||
		    !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
			continue;
		write_note(home, entry->device, &point);
		break;
	}
	sys_close(home);
}

bool volumes_is_away(const char *root, const struct entry *entry)
{
	char buffer[MOUNT_POINT_SIZE], note[NOTE_PATH_SIZE];
	struct text point = TEXT_OVER(buffer);
	int home = open_unless_at_home(root, entry);
	struct statx status;
	bool away = false;

	text_add(&point, entry->path);
	while (home >= 0 && !away && climb(&point)) {
		if (sys_stat(home, note_path(note, entry->device, &point), &status) < 0)
			continue;
		away = sys_stat(AT_FDCWD, buffer, &status) < 0
			       ? errno == ENOENT
			       : !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
					 sys_device(&status) != entry->device;
	}
	sys_close(home);
	return away;
}

struct volume_walk {
	int notes;
	int (*visit)(const char *mount_point, void *context);
	void *context;
};

static int visit_note(const char *name, uint64_t inode, void *context)
{
	const struct volume_walk *walk = context;
	char point[MOUNT_POINT_SIZE];

	(void)inode;
	if (sys_readlink(walk->notes, name, point, sizeof(point)) < 0)
		return 0;
	return walk->visit(point, walk->context);
}

void volumes_each(const char *root, int (*visit)(const char *mount_point, void *context),
		  void *context)
{
	struct volume_walk walk = { store_open_file(root, NOTES, O_RDONLY | O_DIRECTORY), visit,
				    context };
	char buffer[1024];

	if (walk.notes >= 0)
		sys_list(walk.notes, buffer, sizeof(buffer), visit_note, &walk);
	sys_close(walk.notes);
}
