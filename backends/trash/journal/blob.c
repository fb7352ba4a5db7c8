// SPDX-License-Identifier: MIT
#include "backends/trash/journal/blob.h"

#include "backends/trash/desktop/item.h"
#include "backends/trash/journal/database.h"
#include "backends/trash/keep/store.h"
#include "common/copy.h"
#include "common/path.h"
#include "common/sys.h"
#include "common/walk.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/statfs.h>

int blob_open_store(const char *root, const struct entry *entry)
{
	int fd = store_open(*entry->store ? entry->store : root), directory;
	struct statx status;

	if (fd >= 0 || errno != ENOENT)
		return fd;
	// If the volume is there and its store is not, the store is gone for good.
	directory = path_open_dir(AT_FDCWD, entry->store, path_dir_length(entry->store));
	errno = directory >= 0 && sys_stat(directory, "", &status) == 0 &&
				sys_device(&status) == entry->device
			? ENOENT
			: BLOB_UNMOUNTED;
	sys_close(directory);
	return -1;
}

// Goes down by one name, which holds no slash.
static int step(struct blob *blob, const char *next, size_t length)
{
	struct text name;

	if (*blob->name) {
		int directory =
			sys_open(blob->dirfd, blob->name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);

		sys_close(blob->dirfd);
		blob->dirfd = directory;
	}
	name = TEXT_OVER(blob->name);
	text_add_bytes(&name, next, length);
	if (blob->dirfd < 0)
		return -1;
	errno = ENOENT;
	return name.overflowed || length == 0 || strcmp(blob->name, "..") == 0 ? -1 : 0;
}

// Follows the first `length` bytes of a path, which may begin with a slash.
static int step_through(struct blob *blob, const char *path, size_t length)
{
	for (const char *end = path + length; path < end; path += strcspn(path, "/")) {
		path += *path == '/';
		if (step(blob, path, strcspn(path, "/")) < 0)
			return -1;
	}
	return 0;
}

int blob_reach(struct blob *blob, int dirfd, const char *top, const char *below, size_t length)
{
	*blob = (struct blob){ .dirfd = (int)SYS(fcntl, dirfd, F_DUPFD_CLOEXEC, 0) };
	return step_through(blob, top, strlen(top)) < 0 ? -1 : step_through(blob, below, length);
}

int blob_find_in(struct blob *blob, int directory, const char *top, const char *below,
		 const char *inside)
{
	*blob = (struct blob){ .dirfd = directory };
	if (directory >= 0 && step_through(blob, top, strlen(top)) == 0 &&
	    step_through(blob, below, strlen(below)) == 0 &&
	    step_through(blob, inside, strlen(inside)) == 0 &&
	    sys_stat(blob->dirfd, blob->name, &blob->status) == 0)
		return 0;
	if (errno == ENOTDIR)
		errno = ENOENT;
	blob_close(blob);
	return -1;
}

enum whereabouts blob_locate(const char *root, struct operation *operation, const struct kept *head)
{
	return head->item ? desktop_locate(root, operation, head) : ITEM_AT_HAND;
}

int blob_find(struct blob *blob, const char *root, const struct kept *kept, const char *inside)
{
	int store = blob_open_store(root, &kept->entry);
	char path[BLOB_PATH_SIZE];

	if (store >= 0 && *kept->entry.store && store_check_format(store) < 0) {
		sys_close(store);
		store = -1;
	}
	store_blob_path(path, kept->operation->id, kept->entry.id, "");
	if (blob_find_in(blob, store, path, "", inside) == 0)
		return 0;
	// The directory in the item holds other entries' blobs, and is not this one's.
	if (errno != ENOENT || !kept->head || kept_is_bare_directory(kept))
		return -1;
	return desktop_find(blob, root, kept, inside);
}

void blob_close(struct blob *blob)
{
	sys_close(blob->dirfd);
	blob->dirfd = -1;
}

int blob_stat(const char *root, const struct kept *kept, const char *inside, struct statx *status)
{
	struct blob blob;

	if (blob_find(&blob, root, kept, inside) < 0)
		return -1;
	*status = blob.status;
	blob_close(&blob);
	return 0;
}

static bool same_target(const struct blob *blob, int dirfd, const char *name)
{
	char ours[PATH_MAX], theirs[PATH_MAX];

	return sys_readlink(blob->dirfd, blob->name, ours, sizeof(ours)) >= 0 &&
	       sys_readlink(dirfd, name, theirs, sizeof(theirs)) >= 0 && strcmp(ours, theirs) == 0;
}

bool blob_equals(const struct blob *blob, int dirfd, const char *name, const struct statx *status)
{
	const struct statx *ours = &blob->status;
	struct copy_space *space;
	int a, b;
	bool same;

	if (ours->stx_mode != status->stx_mode || ours->stx_size != status->stx_size ||
	    sys_nanoseconds(ours->stx_mtime) != sys_nanoseconds(status->stx_mtime))
		return false;
	if (sys_same_inode(ours, status))
		return true;
	if (!S_ISREG(ours->stx_mode))
		return S_ISLNK(ours->stx_mode) && same_target(blob, dirfd, name);
	a = copy_open_source(blob->dirfd, blob->name, ours);
	b = copy_open_source(dirfd, name, status);
	space = malloc(sizeof(*space));
	same = a >= 0 && b >= 0 && space && copy_has_bytes(a, b, space);
	free(space);
	sys_close(a);
	sys_close(b);
	return same;
}

bool blob_is_idle(const char *root, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	struct statfs volume;
	struct statx status;
	struct blob blob;
	bool idle;

	if ((kept->kind != RECORD_OVERWRITE && kept->kind != RECORD_LOST) || !*entry->path ||
	    path_stat(entry->path, &status) < 0 || !kept_has_inode(kept, &status) ||
	    status.stx_size != entry->size || sys_nanoseconds(status.stx_mtime) != entry->mtime)
		return false;
	if ((entry->ctime && sys_nanoseconds(status.stx_ctime) != entry->ctime) ||
	    database_has_new_changes(entry->path, entry->time))
		return false;
	// On tmpfs, a write through a mapping moves no time.
	if (entry->ctime && statfs(entry->path, &volume) == 0 && volume.f_type != TMPFS_MAGIC)
		return true;
	if (blob_find(&blob, root, kept, "") < 0)
		return false;
	idle = blob_equals(&blob, AT_FDCWD, entry->path, &status);
	blob_close(&blob);
	return idle;
}

static int destroy_file(const struct walk_entry *entry, void *context)
{
	(void)context;
	if (!S_ISDIR(entry->status.stx_mode))
		return sys_unlink(entry->dirfd, entry->name, 0) < 0 && errno != ENOENT ? -1
										       : WALK_ON;
	if (entry->status.stx_attributes & STATX_ATTR_MOUNT_ROOT) {
		errno = EBUSY;
		return -1;
	}
	if ((entry->status.stx_mode & S_IRWXU) != S_IRWXU)
		sys_chmod(entry->dirfd, entry->name, S_IRWXU);
	return WALK_ON;
}

static int destroy_directory(const struct walk_entry *entry, void *context)
{
	(void)context;
	return sys_unlink(entry->dirfd, entry->name, AT_REMOVEDIR);
}

int blob_destroy(int dirfd, const char *name)
{
	if (sys_unlink(dirfd, name, 0) == 0 ||
	    (errno == EISDIR &&
	     walk(dirfd, name, &(struct walker){ destroy_file, destroy_directory, NULL }) == 0))
		return 0;
	return errno == ENOENT ? 0 : -1;
}
