// SPDX-License-Identifier: MIT
// Turns a located call into entries, or refuses it because it would change a protected path.
#include "backends/trash/keep/call.h"

#include "backends/trash/keep/created.h"
#include "backends/trash/keep/housekeeping.h"
#include "backends/trash/keep/preserve.h"
#include "backends/trash/keep/protect.h"
#include "backends/trash/keep/room.h"
#include "backends/trash/keep/scratch.h"
#include "backends/trash/keep/versions.h"
#include "common/sys.h"

#include <endian.h>
#include <linux/posix_acl_xattr.h>
#include <linux/xattr.h>
#include <sys/uio.h>

static bool holds_volume_store(const struct place *place)
{
	char name[BLOB_PATH_SIZE];
	struct statx status;
	int fd = sys_open(place->dirfd, place->name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
	bool holds = fd >= 0 && sys_stat(fd, store_volume_name(name), &status) == 0;

	sys_close(fd);
	return holds;
}

// An access ACL sets the mode too, and its first entry is the owner's.
static bool acl_denies_search(pid_t caller, const struct call *call)
{
	char name[sizeof(XATTR_NAME_POSIX_ACL_ACCESS)];
	struct posix_acl_xattr_entry owner;
	const struct iovec ours[] = { { name, sizeof(name) }, { &owner, sizeof(owner) } };
	const struct iovec theirs[] = {
		{ (void *)call->attribute, sizeof(name) },
		{ (void *)(call->value + (long)sizeof(struct posix_acl_xattr_header)),
		  sizeof(owner) },
	};

	return call->flags > sizeof(owner) &&
	       process_vm_readv(caller, ours, 2, theirs, 2, 0) == sizeof(name) + sizeof(owner) &&
	       memcmp(name, XATTR_NAME_POSIX_ACL_ACCESS, sizeof(name)) == 0 &&
	       !(le16toh(owner.e_perm) & S_IXOTH);
}

static bool is_protected(const struct keep *keep, const struct call *call,
			 const struct place *place)
{
	const struct settings *settings = keep->author->settings;

	// A new file can only do harm under a name that belay obeys.
	if (place->sandboxed ||
	    (call_creates(call) && !place->exists && !protect_watches_name(settings, place->name)))
		return false;
	if (protect_covers(settings, place->path.bytes))
		return true;
	if (call->kind == CALL_RENAME && S_ISDIR(place->status.stx_mode) &&
	    holds_volume_store(place))
		return true;
	// Without the right to search a directory above them, belay could not reach its files.
	if (call->kind == CALL_CHMOD && S_ISDIR(place->status.stx_mode) && !(call->flags & S_IXUSR))
		return protect_lies_below(settings, place->path.bytes);
	if (call->kind == CALL_XATTR && S_ISDIR(place->status.stx_mode))
		return protect_lies_below(settings, place->path.bytes) &&
		       acl_denies_search(keep->author->pid, call);
	// A directory may be made above belay's files, but not moved there or away, nor be a link.
	return (call->kind == CALL_RENAME ||
		(call->kind == CALL_CREATE && call_created_type(call) == S_IFLNK)) &&
	       protect_lies_below(settings, place->path.bytes);
}

static bool is_excluded(const struct keep *keep, const struct place *place)
{
	return place->pseudo || settings_excludes(keep->author->settings, place->path.bytes) ||
	       housekeeping_is_token(keep->author, place->path.bytes);
}

static bool is_worth_keeping(const struct keep *keep, const struct place *place)
{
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

static enum verdict record_only(struct keep *keep, const struct record *record)
{
	return keep_record(keep, record) == 0 ? VERDICT_GO : VERDICT_FAILED;
}

// If this name is then removed, an undo must still reach the file under its others.
static enum verdict record_in_place(struct keep *keep, const struct record *record,
				    const struct place *place)
{
	if (record_only(keep, record) != VERDICT_GO)
		return VERDICT_FAILED;
	if (S_ISREG(record->entry.mode) && record->entry.links > 1 &&
	    !(record->entry.flags & ENTRY_TIMES))
		versions_note_change(keep->author->settings->root, &place->status);
	return VERDICT_GO;
}

static enum verdict record_temporary(struct keep *keep, const struct place *place,
				     enum record_kind kind)
{
	struct record record = keep_describe(keep, kind, place);

	record.entry.flags |= ENTRY_UNKEPT;
	// A program must be able to clear its temporaries off a full disk.
	if (keep_record(keep, &record) < 0 && errno != ENOSPC && errno != EDQUOT)
		return VERDICT_FAILED;
	created_forget(place);
	return VERDICT_GO;
}

// `source` is the existing path of a hard link, or "".
static enum verdict record_creation(struct keep *keep, const struct place *place, mode_t type,
				    const char *source)
{
	struct record record;

	if (place->sandboxed || !keep_takes_type(type) || is_excluded(keep, place) ||
	    protect_covers(keep->author->settings, place->path.bytes))
		return VERDICT_GO;
	record = keep_describe_new(keep, place, type);
	record.entry.detail = source;
	return record_only(keep, &record);
}

static enum verdict keep_creation(struct keep *keep, const struct call *call)
{
	const struct place *place = &keep->from;
	enum verdict verdict = record_creation(keep, place, call_created_type(call), "");

	if (call->kind == CALL_OPEN)
		created_expect(keep->author, place);
	return verdict;
}

// To replace a file does the call's work for it. Only the caller itself may, since the kernel
// could yet refuse the call, and only by the file's own name: a link in /proc leads to the old
// inode.
static enum preserve_mode mode_for(const struct keep *keep, const struct call *call)
{
	if (call->flags & O_TRUNC && !keep->author->foreign && !call->is_deferred &&
	    !call->by_descriptor && !call->is_link)
		return PRESERVE_TRUNCATING;
	return PRESERVE_PER_STEP;
}

static enum verdict keep_open(struct keep *keep, const struct call *call)
{
	struct place *place = &keep->from;
	struct record record;

	// The path of a descriptor's file may be gone, though the file has another name.
	if (!place->exists && call_creates(call) &&
	    !(call->existed && text_ends_with(place->name, " (deleted)")))
		return keep_creation(keep, call);
	if (!S_ISREG(place->status.stx_mode) || call_is_exclusive(call) || is_excluded(keep, place))
		return VERDICT_GO;
	// A new file that holds something may be a first save, and is kept.
	if (call_destroys(call) && place->status.stx_size == 0 &&
	    created_is_temporary(keep->author, place))
		return record_temporary(keep, place, RECORD_OVERWRITE);
	if (call_destroys(call))
		return verdict_of(preserve_bytes(keep, place, mode_for(keep, call)), place);
	if (place->sandboxed || !call_opens_for_appending((int)call->flags))
		return VERDICT_GO;
	record = keep_describe(keep, RECORD_APPEND, place);
	return record_in_place(keep, &record, place);
}

static enum verdict keep_removal(struct keep *keep, struct place *place)
{
	struct record record;
	int result;

	if (!is_worth_keeping(keep, place))
		return VERDICT_GO;
	if (keep->is_temporary)
		return record_temporary(keep, place, RECORD_REMOVE);
	result = preserve_name(keep, place, 0);
	if (result == 0 || errno != EPERM || keep->author->foreign ||
	    S_ISDIR(place->status.stx_mode))
		return verdict_of(result, place);
	record = keep_describe(keep, RECORD_REMOVE, place);
	if (keep_by_moving(keep, place, &record) == 0)
		return VERDICT_DONE;
	return verdict_of(keep_by_copying(keep, place, &record, COPY_UNLIMITED), place);
}

static enum verdict keep_replaced(struct keep *keep, struct place *place)
{
	if (!is_worth_keeping(keep, place))
		return VERDICT_GO;
	return verdict_of(preserve_name(keep, place, ENTRY_REPLACED), place);
}

static enum verdict record_move(struct keep *keep, bool exchange)
{
	const struct place *from = &keep->from, *to = &keep->to;
	struct record move;

	if (from->sandboxed || (is_excluded(keep, from) && is_excluded(keep, to)))
		return VERDICT_GO;
	if (!exchange && is_excluded(keep, from))
		return record_creation(keep, to, from->status.stx_mode & S_IFMT, "");
	// No undo may take a new token back to its temporary name.
	if (!exchange && housekeeping_is_token(keep->author, to->path.bytes))
		return record_temporary(keep, from, RECORD_REMOVE);
	move = keep_describe(keep, exchange ? RECORD_EXCHANGE : RECORD_MOVE, from);
	if (move.entry.flags & ENTRY_HOUSEKEEPING &&
	    !housekeeping_flags(keep->author, move.kind, to->path.bytes, &from->status))
		move.entry.flags &= ~(uint64_t)ENTRY_HOUSEKEEPING;
	move.entry.detail = to->path.bytes;
	if (!(move.entry.flags & ENTRY_SCRATCH))
		scratch_note_arrival(keep->author->settings, to->path.bytes, &from->status);
	return record_only(keep, &move);
}

static enum verdict keep_rename(struct keep *keep, const struct call *call)
{
	bool exchange = call->flags & RENAME_EXCHANGE;

	if (!exchange && keep_replaced(keep, &keep->to) != VERDICT_GO)
		return VERDICT_FAILED;
	if (record_move(keep, exchange) != VERDICT_GO) {
		keep_cancel(keep);
		return VERDICT_FAILED;
	}
	if (S_ISDIR(keep->from.status.stx_mode) || (exchange && S_ISDIR(keep->to.status.stx_mode)))
		keep_forget_paths(keep);
	// A file that is renamed into place is a result, and no longer a temporary.
	created_forget(&keep->from);
	return VERDICT_GO;
}

static enum verdict keep_alteration(struct keep *keep, const struct call *call)
{
	struct place *place = &keep->from;
	struct record record;

	if (place->sandboxed || !is_worth_keeping(keep, place))
		return VERDICT_GO;
	if (call->kind == CALL_XATTR)
		return verdict_of(preserve_attributes(keep, place), place);
	record = keep_describe(keep, RECORD_ALTER, place);
	if (call->kind == CALL_CHOWN)
		record.entry.flags |= ENTRY_OWNER;
	else if (call->kind == CALL_UTIMES)
		record.entry.flags |= ENTRY_TIMES;
	return record_in_place(keep, &record, place);
}

// A new directory may get the inode of one that has just been removed, and would be taken for it.
static void watch_inode_reuse(const struct keep *keep, const struct call *call)
{
	struct run_state *state = run_state_of(keep->author->settings);

	if (call->kind == CALL_RMDIR) {
		state->has_removed_directory = true;
	} else if (call_created_type(call) == S_IFDIR && state->has_removed_directory) {
		keep_forget_paths(keep);
		state->has_removed_directory = false;
	}
}

static enum verdict keep_call(struct keep *keep, const struct call *call)
{
	struct place *from = &keep->from, *to = &keep->to;

	if (is_protected(keep, call, from) || (call->to && is_protected(keep, call, to))) {
		errno = EPERM;
		return VERDICT_PROTECTED;
	}
	switch (call->kind) {
	case CALL_OPEN:
		return keep_open(keep, call);
	case CALL_UNLINK:
	case CALL_RMDIR:
		return keep_removal(keep, from);
	case CALL_RENAME:
		return keep_rename(keep, call);
	case CALL_CREATE:
		return from->exists ? VERDICT_GO : keep_creation(keep, call);
	case CALL_LINK:
		if (to->exists)
			return VERDICT_GO;
		return record_creation(keep, to, call->status.stx_mode & S_IFMT,
				       from->exists ? from->path.bytes : "");
	default:
		return keep_alteration(keep, call);
	}
}

static const struct place *victim_of(const struct keep *keep, const struct call *call)
{
	return call->kind == CALL_RENAME ? &keep->to : &keep->from;
}

enum verdict call_keep(struct keep *keep, const struct call *call)
{
	const struct place *victim = victim_of(keep, call);
	enum verdict verdict;

	if (call->kind == CALL_OPEN && !victim->sandboxed)
		room_check(keep, victim);
	watch_inode_reuse(keep, call);
	verdict = keep_call(keep, call);
	while (verdict == VERDICT_FAILED && room_make(keep, victim))
		verdict = keep_call(keep, call);
	if (verdict == VERDICT_FAILED && room_excuses(keep, victim))
		return VERDICT_GO;
	if (verdict != VERDICT_FAILED && verdict != VERDICT_PROTECTED)
		room_prepare(keep, victim);
	return verdict;
}

bool call_may_proceed(struct keep *keep, const struct call *call)
{
	const struct place *target = victim_of(keep, call);
	const char *cause = strerrordesc_np(errno);
	struct record record;

	if (!call_endangers(call))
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
