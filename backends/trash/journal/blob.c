// SPDX-License-Identifier: MIT
#include "backends/trash/journal/blob.h"

#include "backends/trash/desktop/item.h"
#include "backends/trash/journal/database.h"
#include "backends/trash/keep/store.h"
#include "common/copy.h"
#include "common/hash.h"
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

static int duplicate(int fd)
{
	return (int)SYS(fcntl, fd, F_DUPFD_CLOEXEC, 0);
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
	*blob = (struct blob){ .dirfd = duplicate(dirfd) };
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

static struct blob_name name_of(const struct kept *kept)
{
	return (struct blob_name){ kept->operation->id, kept->entry.id };
}

static int open_checked_store(const char *root, const struct entry *entry)
{
	int store = blob_open_store(root, entry);

	if (store < 0 || !*entry->store || store_check_format(store) == 0)
		return store;
	sys_close(store);
	return -1;
}

static bool may_be_delta(const struct entry *entry)
{
	return S_ISREG(entry->mode) && entry->size >= DELTA_MIN_SIZE;
}

static int find_plain(struct blob *blob, const char *root, const struct kept *kept,
		      const char *inside)
{
	int store = open_checked_store(root, &kept->entry);
	char path[BLOB_PATH_SIZE];

	if (blob_find_in(blob, store, delta_path(path, name_of(kept), ""), "", inside) == 0)
		return 0;
	// The directory in the item holds other entries' blobs, and is not this one's.
	if (errno != ENOENT || !kept->head || kept_is_bare_directory(kept))
		return -1;
	return desktop_find(blob, root, kept, inside);
}

// A shared blob on which nothing rests any more needs no copy, and so no room.
static bool make_plain(int store, struct blob_name name, const struct delta *delta)
{
	char shared[BLOB_PATH_SIZE], plain[BLOB_PATH_SIZE];
	struct statx status;

	if (delta->form != FORM_SHARED || delta->status.stx_nlink > 1)
		return delta->form == FORM_PLAIN;
	if (sys_rename(store, delta_path(shared, name, BLOB_SHARED), store,
		       delta_path(plain, name, ""), 0) < 0)
		return false;
	// A delta may have linked to it since it was opened.
	if (sys_stat(store, plain, &status) == 0 && status.stx_nlink == 1)
		return true;
	delta_share(store, name);
	return false;
}

static int extract(struct blob *blob, int store, struct blob_name name, struct delta *delta)
{
	struct copy_space *space = malloc(sizeof(*space));
	char path[BLOB_PATH_SIZE];
	int fd, result = -1;

	delta_path(path, (struct blob_name){ name.op, (uint64_t)sys_uptime() }, BLOB_EXTRACTED);
	fd = sys_open(store, path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
	SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	if (fd >= 0 && space && delta_extract(delta, fd, space) == 0)
		result = blob_find_in(blob, duplicate(store), path, "", "");
	if (fd >= 0 && result < 0)
		copy_remove(store, path, S_IFREG);
	blob->extracted = result == 0;
	sys_close(fd);
	free(space);
	return result;
}

static int find_any(struct blob *blob, const char *root, const struct kept *kept,
		    const char *inside)
{
	struct delta delta;
	int store, result;

	result = find_plain(blob, root, kept, inside);
	if (result == 0 || errno != ENOENT || *inside || !may_be_delta(&kept->entry))
		return result;
	store = open_checked_store(root, &kept->entry);
	if (store >= 0 && delta_open(&delta, store, name_of(kept)) == 0) {
		if (make_plain(store, name_of(kept), &delta))
			result = find_plain(blob, root, kept, "");
		else
			result = extract(blob, store, name_of(kept), &delta);
		delta_close(&delta);
	}
	sys_close(store);
	return result;
}

static void close_directory(struct blob_cache *cache)
{
	if (cache->op)
		sys_close(cache->directory);
	cache->op = 0;
}

void blob_cache_clear(struct blob_cache *cache)
{
	close_directory(cache);
	if (cache->store_key)
		sys_close(cache->store);
	cache->store_key = 0;
}

int blob_cached_store(struct blob_cache *cache, const char *root, const struct entry *entry)
{
	uint64_t key = hash_of_string(entry->store) | 1;

	if (cache->store_key == key)
		return cache->store;
	blob_cache_clear(cache);
	cache->store = blob_open_store(root, entry);
	if (cache->store < 0)
		return -1;
	cache->store_key = key;
	if (store_check_format(cache->store) == 0)
		return cache->store;
	blob_cache_clear(cache);
	return -1;
}

// Only a plain blob in its store is found this way, which nearly all are.
static int find_by_cache(struct blob *blob, const char *root, const struct kept *kept,
			 struct blob_cache *cache)
{
	int store = blob_cached_store(cache, root, &kept->entry);
	char path[BLOB_PATH_SIZE];

	delta_path(path, name_of(kept), "");
	if (cache->op == kept->operation->id &&
	    blob_find_in(blob, duplicate(cache->directory), path_name(path), "", "") == 0)
		return 0;
	close_directory(cache);
	if (store < 0 || blob_find_in(blob, duplicate(store), path, "", "") < 0)
		return find_any(blob, root, kept, "");
	cache->op = kept->operation->id;
	cache->directory = duplicate(blob->dirfd);
	return 0;
}

static int find_unless_withheld(struct blob *blob, const char *root, const struct kept *kept,
				const char *inside, struct blob_cache *cache)
{
	if (!withhold_entry(root, kept, inside)) {
		int result = cache ? find_by_cache(blob, root, kept, cache)
				   : find_any(blob, root, kept, inside);

		if (result < 0)
			return -1;
		if (!withhold_contents(kept->entry.time,
				       path_name(*inside ? inside : kept->entry.path), blob->dirfd,
				       blob->name))
			return 0;
		blob_close(blob);
	}
	*blob = (struct blob){ .dirfd = -1 };
	errno = BLOB_WITHHELD;
	return -1;
}

int blob_find(struct blob *blob, const char *root, const struct kept *kept, const char *inside)
{
	return find_unless_withheld(blob, root, kept, inside, NULL);
}

int blob_find_cached(struct blob *blob, const char *root, const struct kept *kept,
		     struct blob_cache *cache)
{
	return find_unless_withheld(blob, root, kept, "", cache);
}

void blob_close(struct blob *blob)
{
	if (blob->extracted)
		copy_remove(blob->dirfd, blob->name, S_IFREG);
	sys_close(blob->dirfd);
	blob->dirfd = -1;
	blob->extracted = false;
}

bool blob_may_have_twin(const struct kept *kept)
{
	return kept->kind == RECORD_REMOVE && S_ISREG(kept->entry.mode) &&
	       kept->entry.flags & ENTRY_COPY && kept->entry.links != 1;
}

const char *blob_twin_name(char buffer[BLOB_PATH_SIZE], const struct entry *entry)
{
	return path_name(store_blob_path(buffer, 0, entry->id, BLOB_TWIN));
}

bool blob_is_copy(const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	return S_ISREG(entry->mode) && !(entry->flags & ENTRY_UNKEPT) &&
	       (kept->kind == RECORD_OVERWRITE ||
		(kept->kind == RECORD_REMOVE && entry->flags & (ENTRY_COPY | ENTRY_REMOTE)));
}

int blob_open(struct delta *delta, const char *root, const struct kept *kept)
{
	int store = open_checked_store(root, &kept->entry);
	int result = store < 0 ? -1 : delta_open(delta, store, name_of(kept));

	sys_close(store);
	return result;
}

int blob_stat(const char *root, const struct kept *kept, const char *inside, struct statx *status)
{
	struct delta delta;
	struct blob blob;

	if (find_plain(&blob, root, kept, inside) == 0) {
		*status = blob.status;
		blob_close(&blob);
		return 0;
	}
	if (errno != ENOENT || *inside || !may_be_delta(&kept->entry) ||
	    blob_open(&delta, root, kept) < 0)
		return -1;
	*status = delta.status;
	delta_close(&delta);
	return 0;
}

bool blob_has_bytes(const char *root, const struct kept *kept, int fd)
{
	struct copy_space *space = malloc(sizeof(*space));
	struct delta delta;
	bool same;

	if (!space || blob_open(&delta, root, kept) < 0) {
		free(space);
		return false;
	}
	same = delta_has_bytes(&delta, fd, space);
	delta_close(&delta);
	free(space);
	return same;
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
	bool idle;
	int fd;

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
	fd = copy_open_source(AT_FDCWD, entry->path, &status);
	idle = fd >= 0 && status.stx_mode == entry->mode && blob_has_bytes(root, kept, fd);
	sys_close(fd);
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

int blob_remove_in(int store, const struct kept *kept)
{
	char path[BLOB_PATH_SIZE];
	int result;

	if (kept->entry.flags & (ENTRY_COPY | ENTRY_TREE)) {
		blob_destroy(store, delta_path(path, name_of(kept), BLOB_PART));
		blob_destroy(store, delta_path(path, name_of(kept), BLOB_TWIN));
	}
	// The plain form first, since it may be turning into a shared one.
	result = blob_destroy(store, delta_path(path, name_of(kept), ""));
	if (may_be_delta(&kept->entry))
		delta_remove(store, name_of(kept));
	return result;
}

int blob_remove(const char *root, const struct kept *kept)
{
	int store = open_checked_store(root, &kept->entry);
	int result = store < 0 ? -1 : blob_remove_in(store, kept);

	sys_close(store);
	return result;
}
