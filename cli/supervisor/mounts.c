// SPDX-License-Identifier: MIT
#include "cli/supervisor/mounts.h"

#include "common/map.h"
#include "common/path.h"

#include <linux/magic.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/statfs.h>

// A line of mountinfo.
struct mount {
	uint64_t id;
	const char *device;
	const char *root; // the part of the file system that is mounted
	const char *point;
};

struct table {
	FILE *file;
	char *line;
	size_t size;
};

static void table_open(struct table *table, int dirfd, const char *path)
{
	int fd = sys_open(dirfd, path, O_RDONLY, 0);

	*table = (struct table){ .file = fd < 0 ? NULL : fdopen(fd, "r") };
	if (!table->file)
		sys_close(fd);
}

static void table_close(struct table *table)
{
	if (table->file)
		fclose(table->file);
	free(table->line);
}

// Blanks and backslashes are written in octal.
static const char *take_word(char **rest)
{
	char *word = strsep(rest, " "), *to = word;

	if (!word)
		return "";
	for (const char *from = word; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + from[3] - '0');
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return word;
}

static bool table_next(struct table *table, struct mount *mount)
{
	char *rest;

	if (!table->file || getline(&table->line, &table->size, table->file) < 0)
		return false;
	rest = table->line;
	mount->id = strtoull(take_word(&rest), NULL, 10);
	take_word(&rest);
	mount->device = take_word(&rest);
	mount->root = take_word(&rest);
	mount->point = take_word(&rest);
	return true;
}

// The path, to be freed, with `to` in place of the directory `from`. NULL if it is not within that.
static char *rebase(const char *path, const char *from, const char *to)
{
	const char *rest;
	char *result;

	if (!path || !path_within(path, from))
		return NULL;
	rest = path + (from[1] ? strlen(from) : 0);
	if (strcmp(rest, "/") == 0)
		rest = "";
	return asprintf(&result, "%s%s", to[1] || !*rest ? to : "", rest) < 0 ? NULL : result;
}

// A file that is itself mounted has no directory in common with its source.
static const struct statx *anchor(const struct place *place)
{
	return place->status.stx_attributes & STATX_ATTR_MOUNT_ROOT ? &place->status
								    : &place->parent;
}

// Sets *found to the anchor as `path` reaches it, if it does.
static bool reaches_anchor(const struct place *place, char *path, struct statx *found)
{
	size_t length = anchor(place) == &place->parent ? path_dir_length(path) : strlen(path);
	char cut = path[length];
	bool leads;

	path[length] = '\0';
	leads = path_stat(path, found) == 0 && sys_same_inode(found, anchor(place));
	path[length] = cut;
	return leads;
}

static char *search_own_mounts(const struct place *place, const char *device,
			       const char *within_volume)
{
	struct table table;
	struct mount mount;
	struct statx found;
	char *path = NULL;

	table_open(&table, AT_FDCWD, "/proc/self/mountinfo");
	while (!path && table_next(&table, &mount)) {
		path = strcmp(mount.device, device) == 0
			       ? rebase(within_volume, mount.root, mount.point)
			       : NULL;
		if (path && !reaches_anchor(place, path, &found)) {
			free(path);
			path = NULL;
		}
	}
	table_close(&table);
	return path;
}

static void list_devices(struct map *devices)
{
	struct table table;
	struct mount mount;

	map_clear(devices);
	table_open(&table, AT_FDCWD, "/proc/self/mountinfo");
	while (table_next(&table, &mount)) {
		char *minor;
		uint64_t major = strtoull(mount.device, &minor, 10);

		if (*minor != ':' ||
		    map_set(devices, major << 32 | strtoull(minor + 1, NULL, 10), 1) < 0) {
			map_clear(devices);
			break;
		}
	}
	table_close(&table);
}

// A sandbox makes dozens of files on a tmpfs of its own each time that it starts, and reading two
// tables of mounts for each would double its time. A tmpfs has the same device there as in statx.
static bool is_on_foreign_tmpfs(const struct place *place)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct pollfd changes = { -1, POLLPRI, 0 };
	static struct map devices;
	struct statfs volume;
	bool foreign;

	if (anchor(place) != &place->parent || fstatfs(place->dirfd, &volume) < 0 ||
	    volume.f_type != TMPFS_MAGIC)
		return false;
	pthread_mutex_lock(&lock);
	if (changes.fd < 0)
		changes.fd = sys_open(AT_FDCWD, "/proc/self/mountinfo", O_RDONLY, 0);
	if (changes.fd < 0 || poll(&changes, 1, 0) != 0 || devices.count == 0)
		list_devices(&devices);
	foreign = devices.count > 0 && !map_get(&devices, sys_device(&place->parent));
	pthread_mutex_unlock(&lock);
	return foreign;
}

// The caller's mountinfo is written from its own root, and the place's path from its namespace's.
static char *translate(const struct place *place, const struct caller *caller)
{
	char root[PATH_MAX], *inside = NULL, *within_volume, *path = NULL;
	struct table table;
	struct mount mount;

	if (sys_readlink(caller->proc, "root", root, sizeof(root)) > 0)
		inside = rebase(place->path.bytes, root, "/");
	table_open(&table, caller->proc, "mountinfo");
	while (table_next(&table, &mount)) {
		if (mount.id != anchor(place)->stx_mnt_id)
			continue;
		within_volume = rebase(inside, mount.point, mount.root);
		path = search_own_mounts(place, mount.device, within_volume);
		free(within_volume);
		break;
	}
	table_close(&table);
	free(inside);
	return path;
}

int mounts_translate(struct place *place, const struct caller *caller)
{
	struct statx found;
	char *path;
	int result;

	if (!reaches_anchor(place, place->path.bytes, &found))
		path = is_on_foreign_tmpfs(place) ? NULL : translate(place, caller);
	else if (found.stx_mnt_id != anchor(place)->stx_mnt_id)
		path = strdup(place->path.bytes);
	else
		return 0;
	if (!path) {
		place->sandboxed = true;
		return 0;
	}
	result = place_find(place, AT_FDCWD, path);
	free(path);
	return result;
}
