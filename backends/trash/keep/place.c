// SPDX-License-Identifier: MIT
#include "backends/trash/keep/place.h"

#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>

// linux/magic.h lacks these.
#define CONFIGFS_MAGIC 0x62656570
#define FUSE_CTL_MAGIC 0x65735543
#define MQUEUE_MAGIC 0x19800202

// Small enough for a signal handler's stack.
#define RECALLED_SIZE 256

void place_init(struct place *place)
{
	place->resolved_at = 0;
	place_reset(place);
}

void place_reset(struct place *place)
{
	place->trusted_since = INT64_MAX;
	place->is_recalled = place->borrowed = false;
	place->dirfd = -1;
	place->exists = false;
	place->path = (struct text){ .bytes = place->listing, .size = 1 };
	text_cut(&place->path, 0);
}

void place_close(struct place *place)
{
	if (!place->borrowed)
		sys_close(place->dirfd);
	place->dirfd = -1;
	place->borrowed = false;
}

int place_refresh(struct place *place)
{
	place->exists = sys_stat(place->dirfd, place->name, &place->status) == 0;
	if (!place->exists)
		place->status = (struct statx){ 0 };
	return place->exists || errno == ENOENT ? 0 : -1;
}

// Returns the length of what precedes the name.
static ssize_t take_name(struct place *place, const char *path)
{
	struct text name = TEXT_OVER(place->name);
	size_t end = strlen(path), start;

	place->slashed = end > 0 && path[end - 1] == '/';
	while (end > 0 && path[end - 1] == '/')
		end--;
	for (start = end; start > 0 && path[start - 1] != '/';)
		start--;
	text_add_bytes(&name, path + start, end - start);
	if (name.overflowed || !*name.bytes || path_is_dots(name.bytes)) {
		errno = name.overflowed ? ENAMETOOLONG : EINVAL;
		return -1;
	}
	return (ssize_t)start;
}

static bool is_pseudo(const struct place *place)
{
	static const uint32_t types[] = {
		BINFMTFS_MAGIC, BPF_FS_MAGIC,         CGROUP2_SUPER_MAGIC, CGROUP_SUPER_MAGIC,
		CONFIGFS_MAGIC, DEBUGFS_MAGIC,        DEVPTS_SUPER_MAGIC,  EFIVARFS_MAGIC,
		FUSE_CTL_MAGIC, HUGETLBFS_MAGIC,      MQUEUE_MAGIC,        PROC_SUPER_MAGIC,
		PSTOREFS_MAGIC, RDTGROUP_SUPER_MAGIC, SECURITYFS_MAGIC,    SELINUX_MAGIC,
		SMACK_MAGIC,    SYSFS_MAGIC,          TRACEFS_MAGIC,
	};
	struct statfs volume;

	if (place->parent.stx_dev_major != 0 || SYS(fstatfs, place->dirfd, (long)&volume) < 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if ((uint32_t)volume.f_type == types[i])
			return true;
	return false;
}

static bool has_resolved(const struct place *place, const struct statx *parent, int64_t now)
{
	return place->resolved_at > place->trusted_since &&
	       now - place->resolved_at < PATH_LIFETIME && sys_same_inode(parent, &place->parent) &&
	       sys_same_mount(parent, &place->parent);
}

// Completes the real path, of which path_buffer holds the directory.
static bool add_name(struct place *place)
{
	place->path =
		(struct text){ .bytes = place->path_buffer, .size = sizeof(place->path_buffer) };
	text_cut(&place->path, place->parent_length);
	path_add(&place->path, place->name);
	place->sandboxed = false;
	return !place->path.overflowed;
}

static int resolve_parent(struct place *place, const struct statx *parent)
{
	int64_t now = sys_uptime();

	place->is_recalled = has_resolved(place, parent, now);
	place->parent = *parent;
	if (place->is_recalled)
		return 0;
	place->resolved_at = 0;
	place->is_writable = false;
	place->path = TEXT_OVER(place->path_buffer);
	if (path_of_dir(&place->path, place->dirfd, place->listing, sizeof(place->listing)) < 0)
		return -1;
	place->pseudo = is_pseudo(place);
	place->parent_length = place->path.length;
	place->resolved_at = now;
	return 0;
}

bool place_recall(struct place *place, int dirfd, const char *path, const struct statx *status)
{
	char buffer[RECALLED_SIZE];
	struct text directory = TEXT_OVER(buffer);
	ssize_t length = take_name(place, path);
	struct statx parent;

	if (length < 0 || (place->slashed && status->stx_mode) ||
	    sys_uptime() - place->resolved_at >= PATH_LIFETIME)
		return false;
	// The trailing slash has a final link followed.
	text_add_bytes(&directory, path, (size_t)length);
	if (directory.overflowed || sys_stat(dirfd, buffer, &parent) < 0 ||
	    !has_resolved(place, &parent, sys_uptime()))
		return false;
	place->parent = parent;
	place->status = *status;
	place->exists = status->stx_mode != 0;
	place->is_recalled = true;
	return add_name(place);
}

int place_open(struct place *place, int dirfd, const char *path)
{
	size_t length = (size_t)(path_name(path) - path);

	place->borrowed = length == 0 && dirfd >= 0;
	place->dirfd = place->borrowed ? dirfd : path_open_dir(dirfd, path, length);
	return place->dirfd < 0 ? -1 : 0;
}

int place_find(struct place *place, int dirfd, const char *path)
{
	ssize_t dir_length = take_name(place, path);
	int directory = dir_length < 0 ? -1 : path_open_dir(dirfd, path, (size_t)dir_length);
	struct statx parent;

	place_close(place);
	place->dirfd = directory;
	if (directory < 0 || sys_stat(directory, "", &parent) < 0 || place_refresh(place) < 0)
		return -1;
	if (resolve_parent(place, &parent) == 0) {
		if (add_name(place))
			return 0;
		errno = ENAMETOOLONG;
	}
	// The kernel needs no real path, so this must not look like the call's own error.
	if (errno != EMFILE)
		errno = errno == ENAMETOOLONG ? E2BIG : ESTALE;
	return -1;
}

int place_find_directory(struct place *place, int dirfd, const char *path)
{
	char buffer[sizeof("../") + NAME_MAX];
	struct text name = TEXT_OVER(buffer);
	int directory = sys_open(dirfd, path, O_PATH | O_DIRECTORY, 0), result = -1;

	place->resolved_at = 0;
	place->path = TEXT_OVER(place->path_buffer);
	if (directory >= 0 &&
	    path_of_dir(&place->path, directory, place->listing, sizeof(place->listing)) == 0) {
		text_add(&name, "../");
		text_add(&name, path_name(place->path.bytes));
		result = place_find(place, directory, buffer);
	}
	sys_close(directory);
	return result;
}

int place_follow(struct place *place, char *spare)
{
	for (int links = 0; S_ISLNK(place->status.stx_mode); links++) {
		if (links == SYS_MOST_LINKS) {
			errno = ELOOP;
			return -1;
		}
		if (sys_readlink(place->dirfd, place->name, spare, PATH_MAX) < 0 ||
		    place_find(place, place->dirfd, spare) < 0)
			return -1;
	}
	return 0;
}

static int stop_at_first(const char *name, uint64_t inode, void *context)
{
	(void)name, (void)inode, (void)context;
	return 1;
}

bool place_has_contents(struct place *place)
{
	int fd = sys_open(place->dirfd, place->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	bool found = fd >= 0 &&
		     sys_list(fd, place->listing, sizeof(place->listing), stop_at_first, NULL) > 0;

	sys_close(fd);
	return found;
}
