// SPDX-License-Identifier: MIT
#include "shims/place.h"

#include "common/sys.h"

#include <string.h>

bool place_exists(const char *path)
{
	struct statx status;

	return *path && sys_stat(AT_FDCWD, path, &status) == 0;
}

size_t place_length(const char *path)
{
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	return length;
}

void place_stop_at_link(char *path)
{
	char *end = path + place_length(path);
	struct statx status;

	if (*end == '\0')
		return;
	*end = '\0';
	if (sys_stat(AT_FDCWD, path, &status) < 0 || !S_ISLNK(status.stx_mode))
		*end = '/';
}

bool place_is_root(const struct statx *directory)
{
	struct statx root;

	return sys_stat(AT_FDCWD, "/", &root) == 0 && sys_same_inode(directory, &root);
}

bool place_holds_current(const struct statx *directory)
{
	int fd = sys_open(AT_FDCWD, ".", O_PATH, 0);
	struct statx here, below = { 0 };
	bool found = false;

	while (!found && fd >= 0 && sys_stat(fd, "", &here) == 0 &&
	       !(sys_same_inode(&here, &below) && sys_same_mount(&here, &below))) {
		int parent = sys_open(fd, "..", O_PATH, 0);

		found = sys_same_inode(&here, directory);
		below = here;
		sys_close(fd);
		fd = parent;
	}
	sys_close(fd);
	return found;
}

bool place_passes_through(char *path, const struct statx *directory)
{
	struct statx status;
	bool found = false;

	for (size_t i = 1, length = place_length(path); !found && i < length; i++) {
		if (path[i] != '/')
			continue;
		path[i] = '\0';
		found = sys_stat_following(AT_FDCWD, path, &status) == 0 &&
			sys_same_inode(&status, directory);
		path[i] = '/';
	}
	return found;
}
