// SPDX-License-Identifier: MIT
// Predicts the kernel's refusals, so that a failing call is neither kept nor logged. A wrong
// "will fail" would let a file be destroyed unkept, so the answer in doubt is false.
#include "backends/trash/keep/call.h"

#include "common/sys.h"

#include <linux/capability.h>
#include <unistd.h>

static bool has_capabilities(pid_t pid)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, pid };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return SYS(capget, (long)&header, (long)sets) < 0 || sets[0].effective != 0;
}

static bool is_unwritable(const struct keep *keep, int dirfd, const char *name)
{
	if (sys_access(dirfd, name, W_OK) == 0)
		return false;
	// Root in a user namespace of its own may write what its supervisor may not.
	return errno == EROFS ||
	       (errno == EACCES && !(keep->author->foreign && has_capabilities(keep->author->pid)));
}

static bool lacks_ownership(const struct keep *keep, const struct place *place, uid_t uid)
{
	return uid != place->status.stx_uid &&
	       !has_capabilities(keep->author->foreign ? keep->author->pid : 0);
}

static bool cannot_unlink(const struct keep *keep, struct place *place, uid_t uid)
{
	const struct statx *directory = &place->parent, *status = &place->status;

	if (!place->is_writable || keep->author->foreign)
		place->is_writable = !is_unwritable(keep, place->dirfd, "");
	if (!place->is_writable || directory->stx_attributes & STATX_ATTR_IMMUTABLE)
		return true;
	if (!place->exists)
		return false;
	if (directory->stx_attributes & SYS_FROZEN ||
	    status->stx_attributes & (SYS_FROZEN | STATX_ATTR_MOUNT_ROOT))
		return true;
	return directory->stx_mode & S_ISVTX && uid != directory->stx_uid &&
	       lacks_ownership(keep, place, uid);
}

static bool may_replace(struct place *target, bool by_directory, unsigned flags)
{
	return !(flags & RENAME_NOREPLACE) && by_directory == S_ISDIR(target->status.stx_mode) &&
	       !(by_directory && place_has_contents(target));
}

static bool rename_will_fail(struct keep *keep, unsigned flags, uid_t uid)
{
	struct place *from = &keep->from, *to = &keep->to;
	bool directory = S_ISDIR(from->status.stx_mode);

	// Between two names of one file, a rename succeeds and does nothing.
	if (!from->exists || from->parent.stx_mnt_id != to->parent.stx_mnt_id ||
	    (to->exists && sys_same_inode(&from->status, &to->status)))
		return true;
	if (flags & RENAME_EXCHANGE) {
		if (!to->exists)
			return true;
	} else if ((!directory && (from->slashed || to->slashed)) ||
		   (to->exists && !may_replace(to, directory, flags))) {
		return true;
	}
	return cannot_unlink(keep, from, uid) || cannot_unlink(keep, to, uid);
}

bool call_will_fail(struct keep *keep, const struct call *call, uid_t uid)
{
	struct place *from = &keep->from;
	bool directory = S_ISDIR(from->status.stx_mode);

	// These cost no blob, and the process itself sees the result and cancels the entry.
	if (!keep->author->foreign && (keep->is_temporary || (!from->exists && call_creates(call))))
		return false;
	if (!from->exists && call_creates(call))
		return cannot_unlink(keep, from, uid);
	switch (call->kind) {
	case CALL_UNLINK:
		return !from->exists || directory || from->slashed ||
		       cannot_unlink(keep, from, uid);
	case CALL_RMDIR:
		return !directory || cannot_unlink(keep, from, uid) || place_has_contents(from);
	case CALL_RENAME:
		return rename_will_fail(keep, call->flags, uid);
	case CALL_OPEN:
		return from->exists && !call->by_descriptor &&
		       (from->slashed || from->status.stx_attributes & SYS_FROZEN ||
			is_unwritable(keep, from->dirfd, from->name));
	case CALL_LINK:
		return from->exists &&
		       (directory || from->parent.stx_mnt_id != keep->to.parent.stx_mnt_id);
	case CALL_CHMOD:
	case CALL_CHOWN:
		return lacks_ownership(keep, from, uid);
	default:
		return false;
	}
}
