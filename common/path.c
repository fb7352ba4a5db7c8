// SPDX-License-Identifier: MIT
#include "common/path.h"

#include "common/sys.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

// Small enough for a signal handler's stack, large enough for most paths in one step.
#define STEP_SIZE 512

bool path_within(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return length > 0 && strncmp(path, directory, length) == 0 &&
	       (path[length] == '\0' || path[length] == '/' || directory[length - 1] == '/');
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *path_last_name(const char *path, char buffer[PATH_MAX])
{
	struct text trimmed = text_over(buffer, PATH_MAX);

	text_add(&trimmed, path);
	while (trimmed.length > 0 && buffer[trimmed.length - 1] == '/')
		text_cut(&trimmed, trimmed.length - 1);
	return path_name(buffer);
}

size_t path_dir_length(const char *path)
{
	size_t length = (size_t)(path_name(path) - path);

	return length > 1 ? length - 1 : length;
}

bool path_is_dots(const char *name)
{
	return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

void path_add(struct text *path, const char *name)
{
	if (path->length == 0 || path->bytes[path->length - 1] != '/')
		text_add_char(path, '/');
	text_add(path, name);
}

int path_open_dir(int dirfd, const char *path, size_t length)
{
	int fd = -1;

	do {
		char step[STEP_SIZE] = ".";
		size_t taken = length;
		int next;

		if (taken >= sizeof(step)) {
			const char *slash = memrchr(path, '/', sizeof(step) - 1);

			if (!slash) {
				sys_close(fd);
				errno = ENAMETOOLONG;
				return -1;
			}
			taken = (size_t)(slash - path) + 1;
		}
		if (taken > 0) {
			memcpy(step, path, taken);
			step[taken] = '\0';
		}
		next = sys_open(fd < 0 ? dirfd : fd, step, O_PATH | O_DIRECTORY, 0);
		sys_close(fd);
		fd = next;
		while (taken < length && path[taken] == '/')
			taken++;
		path += taken;
		length -= taken;
	} while (fd >= 0 && length > 0);
	return fd;
}

int path_open(const char *path, int flags)
{
	int directory, fd;

	if (strlen(path) < PATH_MAX)
		return sys_open(AT_FDCWD, path, flags, 0);
	directory = path_open_dir(AT_FDCWD, path, path_dir_length(path));
	fd = directory < 0 ? -1 : sys_open(directory, path_name(path), flags, 0);
	sys_close(directory);
	return fd;
}

int path_stat(const char *path, struct statx *status)
{
	int fd, result;

	if (*path && strlen(path) < PATH_MAX)
		return sys_stat(AT_FDCWD, path, status);
	fd = path_open(path, O_PATH | O_NOFOLLOW);
	result = fd < 0 ? -1 : sys_stat(fd, "", status);
	sys_close(fd);
	return result;
}

const char *path_of_fd(char buffer[FD_PATH_SIZE], int fd)
{
	struct text path = text_over(buffer, FD_PATH_SIZE);

	text_add(&path, "/proc/thread-self/fd/");
	text_add_number(&path, (unsigned)fd, 10);
	return buffer;
}

// The search of a directory for the name of one of its children.
struct name_search {
	int parent;
	const struct statx *child;
	bool trust_listing; // a listing gives the wrong inode for a mount point, and on overlays
	char *start;        // the path is built backwards, from the end of its buffer
	char *limit;
};

static int prepend_if_child(const char *name, uint64_t inode, void *context)
{
	struct name_search *search = context;
	size_t length = strlen(name);
	struct statx status;

	if (search->trust_listing && inode != search->child->stx_ino)
		return 0;
	if (sys_stat(search->parent, name, &status) < 0 || !sys_same_inode(&status, search->child))
		return 0;
	if ((size_t)(search->start - search->limit) < length + 1) {
		errno = ENAMETOOLONG;
		return -1;
	}
	search->start -= length + 1;
	search->start[0] = '/';
	memcpy(search->start + 1, name, length);
	return 1;
}

static int prepend_name(struct name_search *search, char *spare, size_t spare_size)
{
	int found;

	search->trust_listing = true;
	found = sys_list(search->parent, spare, spare_size, prepend_if_child, search);
	if (found == 0 && SYS(lseek, search->parent, 0, SEEK_SET) == 0) {
		search->trust_listing = false;
		found = sys_list(search->parent, spare, spare_size, prepend_if_child, search);
	}
	if (found == 0)
		errno = ENOENT;
	return found > 0 ? 0 : -1;
}

// Climbs through ".." until the kernel can name a directory, or the root is reached.
int path_of_dir(struct text *path, int fd, char *spare, size_t spare_size)
{
	char *end = path->bytes + path->size - 1, link[FD_PATH_SIZE];
	struct statx here, above;
	struct name_search search = { -1, &here, true, end, path->bytes + PATH_MAX };
	ssize_t length;

	while ((length = sys_readlink(AT_FDCWD, path_of_fd(link, fd), path->bytes, PATH_MAX)) < 0) {
		int parent = sys_stat(fd, "", &here) < 0 ? -1 : sys_open(fd, "..", O_RDONLY, 0);

		sys_close(search.parent);
		fd = search.parent = parent;
		if (parent < 0 || sys_stat(parent, "", &above) < 0)
			break;
		if (sys_same_inode(&here, &above) && here.stx_mnt_id == above.stx_mnt_id) {
			path->bytes[0] = '/';
			length = 1;
			break;
		}
		if (prepend_name(&search, spare, spare_size) < 0)
			break;
	}
	sys_close(search.parent);
	if (length < 0)
		return -1;
	if (length == 1 && search.start < end)
		length = 0;
	memmove(path->bytes + length, search.start, (size_t)(end - search.start));
	text_cut(path, (size_t)(length + (end - search.start)));
	return 0;
}

size_t path_common_length(const char *a, const char *b)
{
	size_t same = 0;
	const char *slash;

	while (a[same] && a[same] == b[same])
		same++;
	if ((!a[same] || a[same] == '/') && (!b[same] || b[same] == '/'))
		return same;
	slash = memrchr(a, '/', same);
	return slash ? (size_t)(slash - a) : 0;
}

bool path_is_git_directory(const char *name)
{
	return text_ends_with(name, ".git");
}

bool path_is_program(const char *path)
{
	struct statx status;

	return sys_stat_following(AT_FDCWD, path, &status) == 0 && S_ISREG(status.stx_mode) &&
	       sys_access(AT_FDCWD, path, X_OK) == 0;
}

const char *path_search(struct text *found, const char *directories, const char *name)
{
	for (const char *rest = directories ? directories : PATH_DEFAULT; *rest;) {
		size_t length = strcspn(rest, ":");

		*found = text_over(found->bytes, found->size);
		text_add_bytes(found, length ? rest : ".", length ? length : 1);
		path_add(found, name);
		rest += length + (rest[length] == ':');
		if (!found->overflowed && path_is_program(found->bytes))
			return rest;
	}
	text_cut(found, 0);
	return NULL;
}
