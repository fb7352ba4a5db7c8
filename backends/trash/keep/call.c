// SPDX-License-Identifier: MIT
#include "backends/trash/keep/call.h"

#include "backends/trash/keep/created.h"
#include "common/path.h"
#include "common/sys.h"

bool call_opens_for_change(int flags)
{
	return !(flags & (O_PATH | O_DIRECTORY)) &&
	       ((flags & O_ACCMODE) != O_RDONLY || flags & (O_TRUNC | O_CREAT));
}

bool call_opens_for_appending(int flags)
{
	return flags & O_APPEND && (flags & O_ACCMODE) != O_RDONLY;
}

static bool open_overwrites(unsigned flags)
{
	return flags & O_TRUNC || ((flags & O_ACCMODE) != O_RDONLY && !(flags & O_APPEND));
}

bool call_creates(const struct call *call)
{
	return call->kind == CALL_CREATE || (call->kind == CALL_OPEN && call->flags & O_CREAT);
}

mode_t call_created_type(const struct call *call)
{
	return call->kind == CALL_CREATE && call->flags & S_IFMT ? call->flags & S_IFMT : S_IFREG;
}

bool call_alters(const struct call *call)
{
	return call->kind >= CALL_CHMOD;
}

bool call_is_exclusive(const struct call *call)
{
	return call_creates(call) && (call->kind == CALL_CREATE || call->flags & O_EXCL);
}

bool call_destroys(const struct call *call)
{
	if (call->kind == CALL_OPEN)
		return open_overwrites(call->flags) && !call_is_exclusive(call);
	return call->kind == CALL_UNLINK || call->kind == CALL_RMDIR || call->kind == CALL_RENAME;
}

bool call_endangers(const struct call *call)
{
	return call_destroys(call) && !call->is_missing;
}

bool call_follows(const struct call *call)
{
	if (call->nofollow)
		return false;
	switch (call->kind) {
	case CALL_OPEN:
		return !(call->flags & O_NOFOLLOW) && !call_is_exclusive(call);
	case CALL_LINK:
		return call->by_descriptor || call->flags & AT_SYMLINK_FOLLOW;
	default:
		return call_alters(call);
	}
}

bool call_cannot_reach(int error)
{
	return error == ENOENT || error == ENOTDIR || error == EACCES || error == ELOOP ||
	       error == ENAMETOOLONG || error == EFAULT || error == EBADF || error == EINVAL;
}

static bool removes_temporary(struct keep *keep, const struct call *call)
{
	return call->kind == CALL_UNLINK && created_is_temporary(keep->author, &keep->from);
}

// A move is noted just before it is made, so what is resolved just after may be stale too.
static void trust_paths(struct keep *keep)
{
	keep->from.trusted_since = keep->to.trusted_since =
		run_state_of(keep->author->settings)->last_directory_move + PATH_LIFETIME;
}

bool call_recall(struct keep *keep, const struct call *call)
{
	struct place *from = &keep->from;

	trust_paths(keep);
	if (call->by_descriptor || (call->is_link && call_follows(call)) ||
	    (!call->existed && !call->is_missing) ||
	    !place_recall(from, call->dirfd, call->path, &call->status))
		return false;
	// What gets no blob needs no directory.
	keep->is_temporary = removes_temporary(keep, call);
	keep->is_recalled = !call->existed || keep->is_temporary ||
			    place_open(from, call->dirfd, call->path) == 0;
	return keep->is_recalled;
}

static int locate_subject(struct keep *keep, const struct call *call)
{
	char *spare = keep->copy.value;

	// As a place, the link in /proc would be resolved for nothing, and displace the known path.
	if (call->by_descriptor && sys_readlink(AT_FDCWD, call->path, spare, PATH_MAX) < 0)
		return -1;
	if (place_find(&keep->from, call->dirfd, call->by_descriptor ? spare : call->path) == 0 &&
	    (!call_follows(call) || place_follow(&keep->from, spare) == 0))
		return 0;
	// "." and ".." can be altered, although they can be neither removed nor renamed.
	return errno == EINVAL && call_alters(call)
		       ? place_find_directory(&keep->from, call->dirfd, call->path)
		       : -1;
}

static int locate(struct keep *keep, const struct call *call)
{
	if (!keep->is_recalled) {
		if (locate_subject(keep, call) < 0)
			return -1;
		keep->is_temporary = removes_temporary(keep, call);
	}
	return call->to ? place_find(&keep->to, call->to_dirfd, call->to) : 0;
}

enum verdict call_locate(struct keep *keep, const struct call *call)
{
	struct place *from = &keep->from;

	trust_paths(keep);
	keep->is_located = locate(keep, call) == 0;
	keep->is_recalled = false;
	if (keep->is_located)
		return VERDICT_GO;
	place_close(from);
	// A link under /proc reaches a file even where its path does not.
	if (call->kind == CALL_OPEN && call->existed && S_ISREG(call->status.stx_mode) &&
	    errno == EACCES && open_overwrites(call->flags))
		return VERDICT_FAILED;
	return call_cannot_reach(errno) ? VERDICT_GO : VERDICT_FAILED;
}

bool call_opens_files(const struct keep *keep, const struct call *call)
{
	if (call->kind == CALL_RENAME)
		return keep->to.exists;
	return call->kind == CALL_XATTR ||
	       (call_destroys(call) && keep->from.exists && !keep->is_temporary);
}
