// SPDX-License-Identifier: MIT
#include "cli/supervisor/lookup.h"

#include "cli/supervisor/rights.h"
#include "common/path.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <unistd.h>

#define PROC_ROOT_INODE 1

struct path_walk {
	struct lookup *lookup;
	const struct caller *caller;
	int links;
};

void lookup_init(struct lookup *lookup)
{
	*lookup = (struct lookup){ .root = -1, .dirfd = -1 };
}

int lookup_begin(struct lookup *lookup, const struct caller *caller, int dirfd, const char *path,
		 enum lookup_flags flags)
{
	char start[32] = "cwd";

	if (dirfd != AT_FDCWD)
		snprintf(start, sizeof(start), "fd/%d", dirfd);
	lookup->root = sys_open(caller->proc, flags & LOOKUP_IN_ROOT ? start : "root", O_PATH, 0);
	if (lookup->root >= 0 && *path != '/')
		lookup->dirfd = sys_open(caller->proc, start, O_PATH, 0);
	return lookup->root < 0 || (*path != '/' && lookup->dirfd < 0) ? -1 : 0;
}

void lookup_end(struct lookup *lookup)
{
	sys_close(lookup->root);
	sys_close(lookup->dirfd);
}

static int move_to(struct lookup *lookup, int fd)
{
	if (fd < 0)
		return -1;
	sys_close(lookup->dirfd);
	lookup->dirfd = fd;
	return 0;
}

static bool is_at_root(const struct lookup *lookup)
{
	struct statx here, root;

	return sys_stat(lookup->dirfd, "", &here) == 0 && sys_stat(lookup->root, "", &root) == 0 &&
	       sys_same_inode(&here, &root) && here.stx_mnt_id == root.stx_mnt_id;
}

// Makes the last name of `path` the look-up's, if it is `file` that lies there.
static bool find_name(struct lookup *lookup, int start, const char *path, const struct statx *file)
{
	int folder = path_open_dir(start, path, path_dir_length(path));
	struct statx found;

	snprintf(lookup->name, sizeof(lookup->name), "%s", path_name(path));
	if (folder >= 0 && sys_stat(folder, lookup->name, &found) == 0 &&
	    sys_same_inode(&found, file))
		return move_to(lookup, folder) == 0;
	sys_close(folder);
	return false;
}

// Finds the name of the file that lookup->dirfd is, with the supervisor's own rights.
static int lookup_descriptor(struct lookup *lookup)
{
	char link[FD_PATH_SIZE], path[PATH_MAX];
	struct statx file;
	bool named;

	rights_resume();
	lookup->by_descriptor = true;
	if (sys_stat(lookup->dirfd, "", &file) < 0)
		return -1;
	errno = EINVAL;
	if ((!S_ISREG(file.stx_mode) && !S_ISDIR(file.stx_mode)) || file.stx_nlink == 0)
		return -1;
	named = sys_readlink(AT_FDCWD, path_of_fd(link, lookup->dirfd), path, sizeof(path)) > 1 &&
		*path == '/';
	// It may have been opened inside the caller's sandbox, or handed in from outside.
	if (named && (find_name(lookup, lookup->root, path + 1, &file) ||
		      find_name(lookup, AT_FDCWD, path, &file)))
		return 0;
	// If only its name is gone, the link that is left is the trash's own, or someone else's.
	errno = named && text_ends_with(path, " (deleted)") ? EINVAL : ESTALE;
	return -1;
}

enum link_kind {
	LINK_PLAIN,
	LINK_SELF,
	LINK_THREAD_SELF,
	LINK_MAGIC
};

static enum link_kind kind_of_link(const struct lookup *lookup)
{
	struct statfs volume;
	struct statx folder;

	if (fstatfs(lookup->dirfd, &volume) < 0 || volume.f_type != PROC_SUPER_MAGIC ||
	    sys_stat(lookup->dirfd, "", &folder) < 0)
		return LINK_PLAIN;
	if (folder.stx_ino != PROC_ROOT_INODE)
		return LINK_MAGIC;
	if (strcmp(lookup->name, "self") == 0)
		return LINK_SELF;
	return strcmp(lookup->name, "thread-self") == 0 ? LINK_THREAD_SELF : LINK_PLAIN;
}

enum last_name {
	LAST_IS_DIRECTORY,
	LAST_FOLLOWED,
	LAST_AS_IT_IS
};

static int walk_names(struct path_walk *walk, const char *path, enum last_name last);

// Follows lookup->name, if it is a link. Returns 1 if it is none.
static int follow(struct path_walk *walk, enum last_name last)
{
	struct lookup *lookup = walk->lookup;
	pid_t pid = walk->caller->process->author.pid;
	char target[PATH_MAX];
	struct statx status;
	enum link_kind kind;

	if (sys_stat(lookup->dirfd, lookup->name, &status) < 0 || !S_ISLNK(status.stx_mode))
		return 1;
	errno = ELOOP;
	if (++walk->links > SYS_MOST_LINKS)
		return -1;
	kind = kind_of_link(lookup);
	switch (kind) {
	case LINK_PLAIN:
		return sys_readlink(lookup->dirfd, lookup->name, target, sizeof(target)) < 0
			       ? -1
			       : walk_names(walk, target, last);
	case LINK_SELF:
		snprintf(target, sizeof(target), "/proc/%d", pid);
		break;
	case LINK_THREAD_SELF:
		snprintf(target, sizeof(target), "/proc/%d/task/%d", pid, walk->caller->tid);
		break;
	default:
		snprintf(target, sizeof(target), "%s", lookup->name);
	}
	// A process may use its own directory in /proc even where its user may not.
	if (kind != LINK_MAGIC)
		rights_resume();
	if (move_to(lookup, sys_open(lookup->dirfd, target, O_PATH, 0)) < 0)
		return -1;
	if (last != LAST_IS_DIRECTORY)
		return lookup_descriptor(lookup);
	if (kind == LINK_MAGIC)
		rights_assume(walk->caller->proc);
	return 0;
}

static int enter_directory(struct path_walk *walk)
{
	struct lookup *lookup = walk->lookup;
	int followed;

	if (strcmp(lookup->name, "..") == 0 && is_at_root(lookup))
		return 0;
	if (move_to(lookup, sys_open(lookup->dirfd, lookup->name, O_PATH | O_DIRECTORY | O_NOFOLLOW,
				     0)) == 0)
		return 0;
	if (errno != ENOTDIR)
		return -1;
	followed = follow(walk, LAST_IS_DIRECTORY);
	if (followed == 1)
		errno = ENOTDIR;
	return followed == 0 ? 0 : -1;
}

static int walk_names(struct path_walk *walk, const char *path, enum last_name last)
{
	struct lookup *lookup = walk->lookup;

	if (*path == '/' && move_to(lookup, (int)SYS(fcntl, lookup->root, F_DUPFD_CLOEXEC, 0)) < 0)
		return -1;
	while (*(path += strspn(path, "/"))) {
		struct text name = TEXT_OVER(lookup->name);
		size_t length = strcspn(path, "/");

		errno = ENAMETOOLONG;
		if (length > NAME_MAX)
			return -1;
		text_add_bytes(&name, path, length);
		path += length;
		if (last != LAST_IS_DIRECTORY && !path[strspn(path, "/")]) {
			if (*path)
				text_add_char(&name, '/');
			return last == LAST_FOLLOWED && !*path && follow(walk, last) < 0 ? -1 : 0;
		}
		if (enter_directory(walk) < 0)
			return -1;
	}
	errno = EINVAL;
	return last == LAST_IS_DIRECTORY ? 0 : -1;
}

int lookup_walk(struct lookup *lookup, const struct caller *caller, const char *path,
		enum lookup_flags flags)
{
	struct path_walk walk = { lookup, caller, 0 };

	if (flags & LOOKUP_EMPTY && !*path)
		return lookup_descriptor(lookup);
	if (walk_names(&walk, path, flags & LOOKUP_FOLLOW ? LAST_FOLLOWED : LAST_AS_IT_IS) < 0)
		return -1;
	// A directory can be opened by one who may not search it.
	return sys_access(lookup->dirfd, "", X_OK) < 0 && errno == EACCES ? -1 : 0;
}
