// SPDX-License-Identifier: MIT
// Fast path: skip calls that destroy nothing, and remember the files this process created.
#include "backends/trash/keep/call.h"

#include "backends/trash/keep/fresh.h"
#include "backends/trash/keep/protect.h"
#include "common/path.h"
#include "common/sys.h"

static enum freshness freshness(const struct author *author, const struct statx *status,
				const char *path)
{
	return fresh_lookup(author->pid, status, path_name(path));
}

static bool open_matters(const struct author *author, struct call *call)
{
	if (S_ISLNK(call->status.stx_mode) && call_follows(call) &&
	    sys_stat_following(call->dirfd, call->path, &call->status) < 0)
		return !call_cannot_reach(errno) || (errno == ENOENT && call->flags & O_CREAT);
	return S_ISREG(call->status.stx_mode) && call->status.stx_nlink > 0 &&
	       freshness(author, &call->status, call->path) != FRESH_YOUNG;
}

// rsync and `chmod -R u+w` change modes on their way to deleting. What the run itself has made
// is new, and undo leaves it alone.
static bool chmod_matters(const struct author *author, struct call *call)
{
	const struct statx *status = &call->status;

	if (S_ISLNK(status->stx_mode) &&
	    sys_stat_following(call->dirfd, call->path, &call->status) < 0)
		return false;
	return keep_takes_type(status->stx_mode) && (status->stx_mode ^ call->flags) & ALLPERMS &&
	       !(status->stx_mask & STATX_BTIME &&
		 sys_nanoseconds(status->stx_btime) > ID_TO_TIME(author->run));
}

// Giving one's own file a new name is only a way to create it.
static bool rename_matters(const struct author *author, const struct call *call)
{
	struct statx target;

	if (S_ISDIR(call->status.stx_mode) || call->flags & RENAME_EXCHANGE ||
	    freshness(author, &call->status, call->path) == FRESH_NOT)
		return true;
	if (sys_stat(call->to_dirfd, call->to, &target) == 0)
		return freshness(author, &target, call->to) != FRESH_YOUNG;
	if (errno != ENOENT)
		return !call_cannot_reach(errno);
	return protect_watches_name(author->settings, path_name(call->to));
}

// Spares each temporary a look-up. The supervisor needs that look, since it never learns whether
// the call succeeds.
static bool only_creates(const struct author *author, const struct call *call)
{
	return call_is_exclusive(call) && !author->foreign &&
	       (call->path_is_readable || sys_check_path(call->path) == 0) &&
	       !protect_watches_name(author->settings, path_name(call->path));
}

bool call_matters(const struct author *author, struct call *call)
{
	call->existed = false;
	if (only_creates(author, call))
		return false;
	// The kernel is the first to read each path, so that a bad pointer is its to report.
	call->existed = call->path && sys_stat(call->dirfd, call->path, &call->status) == 0;
	if (!call->path || (call->existed && !*call->path))
		return false;
	if (!call->existed && errno == ENOENT)
		return call_creates(call) &&
		       protect_watches_name(author->settings, path_name(call->path));
	if (!call->existed)
		return !call_cannot_reach(errno);
	if (call_is_exclusive(call))
		return false;
	if (call->kind == CALL_OPEN)
		return open_matters(author, call);
	if (call->kind == CALL_CHMOD)
		return chmod_matters(author, call);
	if (call->kind == CALL_UNLINK || call->kind == CALL_RMDIR)
		return keep_takes_type(call->status.stx_mode) &&
		       freshness(author, &call->status, call->path) != FRESH_YOUNG;
	if (!call->to ||
	    (sys_check_path(call->to) < 0 && (errno == EFAULT || errno == ENAMETOOLONG)))
		return false;
	return call->kind == CALL_LINK || rename_matters(author, call);
}

static void note_created(const struct author *author, const struct call *call, int fd)
{
	struct statx status;

	// Once asked for its times, a file must be stamped afresh at the next write.
	if (SYS(statx, fd < 0 ? call->dirfd : fd, (long)(fd < 0 ? call->path : ""),
		AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_INO | STATX_BTIME | STATX_SIZE,
		(long)&status) < 0)
		return;
	// Without O_EXCL, someone else may have made it since call_matters looked.
	if (call_is_exclusive(call) || status.stx_size == 0)
		fresh_note_created(author->pid, &status, path_name(call->path));
}

void call_succeeded(const struct author *author, const struct call *call, int fd)
{
	if (!call->existed && call_creates(call))
		note_created(author, call, fd);
	if (!call->existed)
		return;
	if (call->kind == CALL_RENAME)
		fresh_note_renamed(author->pid, &call->status, path_name(call->path),
				   path_name(call->to));
	else if (call->kind == CALL_LINK)
		fresh_note_linked(author->pid, &call->status, path_name(call->to));
	else if (call->kind == CALL_UNLINK || call->kind == CALL_RMDIR)
		fresh_forget(author->pid, &call->status, path_name(call->path));
}
