// SPDX-License-Identifier: MIT
// Directory listings leave the stores out. A program that walks a tree would otherwise archive
// deleted files, or fail on each one that it tries to remove. belay's own programs see everything.
#include "backends/trash/keep/process.h"
#include "backends/trash/keep/store.h"
#include "common/sys.h"
#include "preload/next.h"

#include <dirent.h>
#include <stdlib.h>

static bool is_home_store(int dirfd, const char *path)
{
	const struct author *author;
	struct statx listed, store;
	int saved = errno;
	bool same;

	next_start();
	author = process_author();
	same = author &&
	       SYS(statx, dirfd, (long)path, AT_EMPTY_PATH, STATX_INO, (long)&listed) == 0 &&
	       sys_stat(AT_FDCWD, author->settings->root, &store) == 0 &&
	       sys_same_inode(&listed, &store);
	errno = saved;
	return same;
}

// The home store stays visible, so that removing it is refused aloud, but its bulk does not.
static bool is_left_out(int dirfd, const char *path, const char *name)
{
	return (store_is_volume_name(name) ||
		(store_grows_in(name) && is_home_store(dirfd, path))) &&
	       !installed_is_running();
}

// The mark stays in its register until libc calls getdents64, which then skips the supervisor. Were
// it lost, the call would only be slower.
static struct dirent *read_marked(DIR *directory)
{
	typedef struct dirent *marked_readdir(DIR *, long, long, long, long, long);

	return ((marked_readdir *)next_find(NEXT_readdir))(directory, 0, 0, 0, 0, SYS_MARK_LIST);
}

static struct dirent *read_entry(DIR *directory)
{
	struct dirent *entry;

	do
		entry = read_marked(directory);
	while (entry && is_left_out(dirfd(directory), "", entry->d_name));
	return entry;
}

HOOK struct dirent *readdir(DIR *directory)
{
	return read_entry(directory);
}

// With 64-bit offsets, the two structures differ only in name.
HOOK struct dirent64 *readdir64(DIR *directory)
{
	return (struct dirent64 *)read_entry(directory);
}

typedef int entry_filter(const struct dirent *entry);
typedef int entry_order(const struct dirent **a, const struct dirent **b);

static int scan(const char *path, struct dirent ***list, entry_filter *filter, entry_order *order)
{
	int count = NEXT(scandir)(path, list, filter, order), kept = 0;

	for (int i = 0; i < count; i++) {
		if (is_left_out(AT_FDCWD, path, (*list)[i]->d_name))
			free((*list)[i]);
		else
			(*list)[kept++] = (*list)[i];
	}
	return count < 0 ? count : kept;
}

HOOK int scandir(const char *restrict path, struct dirent ***restrict list, entry_filter *filter,
		 entry_order *order)
{
	return scan(path, list, filter, order);
}

HOOK int scandir64(const char *restrict path, struct dirent64 ***restrict list,
		   int (*filter)(const struct dirent64 *),
		   int (*order)(const struct dirent64 **, const struct dirent64 **))
{
	return scan(path, (struct dirent ***)list, (entry_filter *)filter, (entry_order *)order);
}
