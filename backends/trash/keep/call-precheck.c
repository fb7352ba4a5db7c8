// SPDX-License-Identifier: MIT
// Fast path: skip the calls that change no file.
#include "backends/trash/keep/call.h"

#include "backends/trash/keep/created.h"
#include "common/proc.h"
#include "common/sys.h"

// GNU touch opens a file like this, sets its times through the descriptor, and never writes.
#define TOUCH_FLAGS (O_WRONLY | O_CREAT | O_NOCTTY | O_NONBLOCK)
// What a 32-bit program adds to every open. libc has it as 0 here.
#define LARGE_FILE_FLAG 0100000

static bool is_touch(const struct author *author, const struct call *call)
{
	char path[PROC_PATH_SIZE], name[32];

	if ((call->flags & ~(unsigned)LARGE_FILE_FLAG) != TOUCH_FLAGS)
		return false;
	if (!author->foreign)
		return strcmp(program_invocation_short_name, "touch") == 0;
	proc_path(path, author->pid, "comm");
	return sys_read_file(AT_FDCWD, path, name, sizeof(name)) > 0 &&
	       strcmp(name, "touch\n") == 0;
}

static bool open_matters(const struct author *author, const struct call *call)
{
	return S_ISREG(call->status.stx_mode) && call->status.stx_nlink > 0 &&
	       (call_destroys(call) || call_opens_for_appending((int)call->flags)) &&
	       !is_touch(author, call);
}

static bool changes_owner(const struct call *call)
{
	const struct statx *status = &call->status;

	// Even a chown to the same owner clears a file's set-ID bits.
	return (call->flags != (uid_t)-1 && call->flags != status->stx_uid) ||
	       (call->group != (gid_t)-1 && call->group != status->stx_gid) ||
	       (S_ISREG(status->stx_mode) && status->stx_mode & (S_ISUID | S_ISGID));
}

static bool alteration_matters(struct author *author, const struct call *call)
{
	const struct statx *status = &call->status;

	if (!keep_takes_type(status->stx_mode) || status->stx_nlink == 0 ||
	    (call->by_descriptor && created_is_open(author, call->dirfd, status)))
		return false;
	// A link has an owner and times, which only a call that does not follow it can reach.
	if (S_ISLNK(status->stx_mode) &&
	    (call_follows(call) || call->kind == CALL_CHMOD || call->kind == CALL_XATTR))
		return false;
	if (call->kind == CALL_CHMOD)
		return (status->stx_mode ^ call->flags) & ALLPERMS;
	return call->kind != CALL_CHOWN || changes_owner(call);
}

static bool has_readable_target(const struct call *call)
{
	return call->to &&
	       (sys_check_path(call->to) == 0 || (errno != EFAULT && errno != ENAMETOOLONG));
}

// A link to a file that has no name, such as O_TMPFILE makes, is a creation and nothing more.
static bool link_matters(struct author *author, struct call *call)
{
	if (!has_readable_target(call))
		return false;
	if (call->status.stx_nlink > 0)
		return true;
	*call = (struct call){ CALL_CREATE, call->to_dirfd, call->to, .flags = S_IFREG };
	return call_matters(author, call);
}

static bool missing_file_matters(struct call *call)
{
	call->is_missing = errno == ENOENT;
	if (call->is_missing)
		return call_creates(call) && keep_takes_type(call_created_type(call));
	return !call_cannot_reach(errno);
}

bool call_matters(struct author *author, struct call *call)
{
	const char *path = call->by_descriptor ? "" : call->path;

	// The kernel is the first to read each path, so that a bad pointer is its to report.
	call->existed = path && sys_stat(call->dirfd, path, &call->status) == 0;
	if (!path || (call->existed && !*call->path))
		return false;
	if (!call->existed) {
		call->status = (struct statx){ 0 };
		return missing_file_matters(call);
	}
	if (call_is_exclusive(call))
		return false;
	call->is_link = S_ISLNK(call->status.stx_mode);
	if (call->is_link && call_follows(call) && !call->by_descriptor &&
	    sys_stat_following(call->dirfd, path, &call->status) < 0)
		return missing_file_matters(call);
	switch (call->kind) {
	case CALL_OPEN:
		return open_matters(author, call);
	case CALL_UNLINK:
	case CALL_RMDIR:
		return keep_takes_type(call->status.stx_mode);
	case CALL_RENAME:
		return has_readable_target(call);
	case CALL_LINK:
		return link_matters(author, call);
	default:
		return alteration_matters(author, call);
	}
}
