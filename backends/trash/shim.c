// SPDX-License-Identifier: MIT
#include "backends/trash/shim.h"

#include "backends/trash/desktop/export.h"
#include "backends/trash/discard.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/keep/guard.h"
#include "backends/trash/keep/process.h"
#include "common/path.h"
#include "common/sys.h"

#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

struct exec_command {
	const char *program;
	char *const *argv;
};

// A shim knows when it is done, so its items need not wait for the run's automatic gc. They do if
// someone else is at work on the trash.
static void hand_to_desktop(void)
{
	const struct settings *settings = process_settings();
	uint64_t op = settings && *settings->desktop && guard_is_unhindered(settings)
			      ? process_author()->op
			      : 0;
	int lock = op ? catalog_lock_existing(settings->root, LOCK_NB) : -1;

	if (lock >= 0)
		desktop_export(settings->root, settings->desktop, op);
	sys_close(lock);
}

static void join_run(void)
{
	static bool joined;

	if (!joined)
		atexit(hand_to_desktop);
	joined = true;
	process_start(PART_SHIM, "/proc/self/exe");
}

// Whether the call would get as far as the kernel, and succeed there.
static bool will_succeed(struct keep *keep, struct call *call, enum discard_flags flags)
{
	struct place *place = &keep->from;
	bool directory;

	if (place_find(place, AT_FDCWD, call->path) < 0)
		return false;
	directory = S_ISDIR(place->status.stx_mode);
	if (!place->exists || (directory ? !(flags & DISCARD_TREE) : place->slashed))
		return false;
	if (flags & DISCARD_WRITABLE && !S_ISLNK(place->status.stx_mode) &&
	    sys_access(place->dirfd, place->name, W_OK) < 0)
		return false;
	// The rename of a directory is its own test.
	return directory || !call_will_fail(keep, call, (uid_t)SYS(geteuid, 0));
}

static int discard(struct keep *keep, struct call *call, enum discard_flags flags)
{
	enum verdict verdict;

	if (S_ISDIR(keep->from.status.stx_mode))
		return discard_tree(keep, &keep->from,
				    CHECK_REMOVABLE |
					    (flags & DISCARD_WRITABLE ? CHECK_WRITABLE : 0));
	verdict = call_keep(keep, call);
	if (verdict == VERDICT_DONE ||
	    (verdict == VERDICT_GO && sys_unlink(keep->from.dirfd, keep->from.name, 0) == 0))
		return 0;
	keep_cancel(keep);
	return -1;
}

int shim_discard(const char *path, enum discard_flags flags)
{
	struct call call = { .kind = CALL_UNLINK, .dirfd = AT_FDCWD, .path = path };
	struct author *author;
	struct statx status;
	struct keep *keep;
	int result = -1;

	if (sys_stat(AT_FDCWD, path, &status) < 0)
		return -1;
	join_run();
	author = process_author();
	keep = author && guard_is_unhindered(author->settings) ? keep_new(author) : NULL;
	if (keep && will_succeed(keep, &call, flags))
		result = discard(keep, &call, flags);
	keep_free(keep);
	errno = EAGAIN;
	return result;
}

int shim_unlink(int dirfd, const char *path, int flags)
{
	struct call call = { .kind = flags & AT_REMOVEDIR ? CALL_RMDIR : CALL_UNLINK,
			     .dirfd = dirfd,
			     .path = path };

	join_run();
	return (int)guard_call(
		&call, &(struct guard_action){ SYS_unlinkat, { dirfd, (long)path, flags }, NULL });
}

int shim_link(int fd, int dirfd, const char *name)
{
	char path[FD_PATH_SIZE];
	struct call call = { .kind = CALL_LINK,
			     .dirfd = AT_FDCWD,
			     .path = path_of_fd(path, fd),
			     .to_dirfd = dirfd,
			     .to = name,
			     .flags = AT_SYMLINK_FOLLOW };

	join_run();
	return (int)guard_call(&call, &(struct guard_action){ SYS_linkat,
							      { AT_FDCWD, (long)path, dirfd,
								(long)name, AT_SYMLINK_FOLLOW },
							      NULL });
}

int shim_create(int dirfd, const char *name)
{
	struct call call = { .kind = CALL_OPEN,
			     .dirfd = dirfd,
			     .path = name,
			     .flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC };
	int fd;

	join_run();
	fd = (int)guard_call(
		&call, &(struct guard_action){
			       SYS_openat, { dirfd, (long)name, call.flags, S_IRUSR }, NULL });
	sys_close(fd);
	return fd < 0 ? -1 : 0;
}

const struct settings *shim_settings(void)
{
	struct author *author;

	join_run();
	author = process_author();
	return author ? author->settings : NULL;
}

// By the private route: the library's hook would put its own handover in place of this one.
static int start(char *const envp[], void *context)
{
	const struct exec_command *command = context;

	return (int)SYS(execve, (long)command->program, (long)command->argv, (long)envp);
}

int shim_exec(const char *program, char *const argv[])
{
	join_run();
	return process_hand_over(environ, HANDOVER_OPERATION, start,
				 &(struct exec_command){ program, argv });
}
