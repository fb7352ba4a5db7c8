// SPDX-License-Identifier: MIT
// git and rm remove what they list. A store cannot be removed from inside a run, so `git clean -x`
// would fail over one in the project, and `rm -r` would complain of every file ever kept. So git
// is shown no store, and rm only the few files at the top of one, for which it is refused. Every
// other program sees all.
#include "backends/trash/keep/process.h"
#include "backends/trash/keep/protect.h"
#include "backends/trash/keep/store.h"
#include "common/path.h"
#include "common/sys.h"
#include "preload/next.h"

#include <dirent.h>

// Not inlined, so that an ordinary listing does not pay for its stack.
__attribute__((noinline)) static bool is_protected(DIR *folder)
{
	char link[FD_PATH_SIZE], path[PATH_MAX];
	const struct author *author;
	int saved = errno;
	bool covered;

	next_start();
	author = process_author();
	covered = author &&
		  sys_readlink(AT_FDCWD, path_of_fd(link, dirfd(folder)), path, sizeof(path)) > 0 &&
		  protect_covers(author->settings, path);
	errno = saved;
	return covered;
}

static bool is_left_out(DIR *folder, const char *name)
{
	if (strcmp(program_invocation_short_name, "git") == 0)
		return text_starts_with(name, VOLUME_STORE_PREFIX);
	return strcmp(program_invocation_short_name, "rm") == 0 && store_grows_in(name) &&
	       is_protected(folder);
}

static struct dirent *read_entry(DIR *folder)
{
	struct dirent *entry;

	do
		entry = NEXT(readdir)(folder);
	while (entry && is_left_out(folder, entry->d_name));
	return entry;
}

HOOK struct dirent *readdir(DIR *folder)
{
	return read_entry(folder);
}

// With 64-bit offsets, the two structures differ only in name.
HOOK struct dirent64 *readdir64(DIR *folder)
{
	return (struct dirent64 *)read_entry(folder);
}
