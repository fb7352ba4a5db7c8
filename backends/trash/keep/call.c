// SPDX-License-Identifier: MIT
#include "backends/trash/keep/call.h"

#include "backends/trash/keep/fresh.h"
#include "backends/trash/keep/preserve.h"
#include "backends/trash/keep/protect.h"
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

bool call_follows(const struct call *call)
{
	if (call->kind == CALL_LINK || call->kind == CALL_CHMOD)
		return call->kind == CALL_CHMOD || call->flags & AT_SYMLINK_FOLLOW;
	return call->kind == CALL_OPEN && !(call->flags & O_NOFOLLOW) && !call_is_exclusive(call);
}

bool call_cannot_reach(int error)
{
	return error == ENOENT || error == ENOTDIR || error == EACCES || error == ELOOP ||
	       error == ENAMETOOLONG || error == EFAULT || error == EBADF || error == EINVAL;
}

enum verdict call_locate(struct keep *keep, const struct call *call)
{
	struct place *from = &keep->from;

	if (place_find(from, call->dirfd, call->path) == 0 &&
	    (!call_follows(call) || place_follow(from, keep->copy.value) == 0) &&
	    (!call->to || place_find(&keep->to, call->to_dirfd, call->to) == 0))
		return VERDICT_GO;
	place_close(from);
	// A link under /proc reaches a file even where its path does not.
	if (call->kind == CALL_OPEN && call->existed && S_ISREG(call->status.stx_mode) &&
	    errno == EACCES && open_overwrites(call->flags))
		return VERDICT_FAILED;
	return call_cannot_reach(errno) ? VERDICT_GO : VERDICT_FAILED;
}

static bool holds_volume_store(const struct place *place)
{
	char name[BLOB_PATH_SIZE];
	struct statx status;
	int fd = sys_open(place->dirfd, place->name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
	bool holds = fd >= 0 && sys_stat(fd, store_volume_name(name), &status) == 0;

	sys_close(fd);
	return holds;
}

static bool is_protected(const struct keep *keep, const struct call *call,
			 const struct place *place)
{
	const struct settings *settings = keep->author->settings;

	if (place->sandboxed)
		return false;
	if (protect_covers(settings, place->path.bytes))
		return true;
	if (call->kind == CALL_RENAME && S_ISDIR(place->status.stx_mode) &&
	    holds_volume_store(place))
		return true;
	// A directory may be made above belay's files, but not moved there or away, nor be a link.
	return (call->kind == CALL_RENAME ||
		(call->kind == CALL_CREATE && call->flags == S_IFLNK)) &&
	       protect_lies_below(settings, place->path.bytes);
}

static bool is_excluded(const struct keep *keep, const struct place *place)
{
	return settings_excludes(keep->author->settings, place->path.bytes) ||
	       place_is_pseudo(place);
}

static bool is_worth_keeping(const struct keep *keep, const struct place *place)
{
	const char *path = place->path.bytes;
	enum freshness age = fresh_lookup(keep->author->pid, &place->status, place->name);

	// git holds its locks for as long as an editor is open. One brought back would jam it.
	if (age == FRESH_YOUNG ||
	    (age == FRESH_OWN && text_ends_with(path, ".lock") && strstr(path, "/.git/")))
		return false;
	return keep_takes_type(place->status.stx_mode) && !is_excluded(keep, place);
}

// A file that someone else has just removed needs no keeping.
static enum verdict verdict_of(int result, struct place *place)
{
	int cause = errno;

	if (result == 0 || (cause == ENOENT && place_refresh(place) == 0 && !place->exists))
		return VERDICT_GO;
	errno = cause;
	return VERDICT_FAILED;
}

static enum verdict keep_removal(struct keep *keep, struct place *place)
{
	int result = preserve_name(keep, place, 0);
	struct record record;

	if (result == 0 || errno != EPERM || keep->author->foreign ||
	    S_ISDIR(place->status.stx_mode))
		return verdict_of(result, place);
	record = keep_describe(keep, RECORD_REMOVE, place);
	if (keep_by_moving(keep, place, &record) == 0)
		return VERDICT_DONE;
	return verdict_of(keep_by_copying(keep, place, &record, COPY_UNLIMITED), place);
}

static enum verdict keep_rename(struct keep *keep, const struct call *call)
{
	struct place *from = &keep->from, *to = &keep->to;
	bool exchange = call->flags & RENAME_EXCHANGE;
	bool own = !exchange && !S_ISDIR(from->status.stx_mode) &&
		   fresh_lookup(keep->author->pid, &from->status, from->name) != FRESH_NOT;
	struct record move;

	if (!exchange && to->exists && is_worth_keeping(keep, to) &&
	    verdict_of(preserve_name(keep, to, ENTRY_REPLACED), to) != VERDICT_GO)
		return VERDICT_FAILED;
	if (own || from->sandboxed || (is_excluded(keep, from) && is_excluded(keep, to)))
		return VERDICT_GO;
	move = keep_describe(keep, exchange ? RECORD_EXCHANGE : RECORD_MOVE, from);
	move.entry.detail = to->path.bytes;
	if (keep_record(keep, &move) == 0)
		return VERDICT_GO;
	keep_cancel(keep);
	return VERDICT_FAILED;
}

// A mode is not worth failing a call for, least of all the one that would mend the store's.
static enum verdict keep_mode(struct keep *keep, const struct place *place)
{
	struct record record = keep_describe(keep, RECORD_ALTER, place);

	if (!place->sandboxed && is_worth_keeping(keep, place))
		keep_record(keep, &record);
	return VERDICT_GO;
}

enum verdict call_keep(struct keep *keep, const struct call *call)
{
	struct place *from = &keep->from;

	if (is_protected(keep, call, from) || (call->to && is_protected(keep, call, &keep->to))) {
		errno = EPERM;
		return VERDICT_PROTECTED;
	}
	if (call->kind == CALL_RENAME)
		return keep_rename(keep, call);
	if (call->kind == CALL_CHMOD)
		return keep_mode(keep, from);
	if (!call_destroys(call) || !is_worth_keeping(keep, from))
		return VERDICT_GO;
	if (call->kind != CALL_OPEN)
		return keep_removal(keep, from);
	if (!S_ISREG(from->status.stx_mode))
		return VERDICT_GO;
	return verdict_of(preserve_bytes(keep, from), from);
}

bool call_may_proceed(struct keep *keep, const struct call *call)
{
	const struct place *target = call->kind == CALL_RENAME ? &keep->to : &keep->from;
	const char *cause = strerrordesc_np(errno);
	struct record record;

	if (!call_destroys(call))
		return true;
	if (!keep->author->settings->proceed)
		return false;
	if (target->exists && target->path.length > 0) {
		record = keep_describe(keep, RECORD_LOST, target);
		record.entry.detail = cause;
		keep_record(keep, &record);
	}
	return true;
}
