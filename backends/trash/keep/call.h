// SPDX-License-Identifier: MIT
// A system call that may change files. The library, the shims and the supervisor all do this:
//
//   call_matters    fast path; if false, just make the call
//   call_recall     optional: a shorter way to keep->from
//   call_locate     resolves the paths into keep->from and keep->to
//   call_will_fail  if true, let the kernel refuse the call
//   call_keep       writes the entries and makes the blobs
//   the call itself, then keep_cancel if it failed
#ifndef BELAY_CALL_H
#define BELAY_CALL_H

#include "backends/trash/keep/keep.h"

enum call_kind {
	CALL_UNLINK,
	CALL_RMDIR,
	CALL_RENAME, // flags: RENAME_*
	CALL_OPEN,   // flags: O_*; also stands for truncate
	CALL_CREATE, // flags: a mode, of which only the type counts
	CALL_LINK,   // flags: AT_*
	// The alterations come last.
	CALL_CHMOD, // flags: the new mode
	CALL_CHOWN, // flags: the new owner
	CALL_UTIMES,
	CALL_XATTR, // flags: the size of the new value
};

struct call {
	enum call_kind kind;
	int dirfd;
	const char *path;
	int to_dirfd; // rename and link
	const char *to;
	unsigned flags;
	gid_t group;           // chown
	long attribute, value; // xattr: addresses in the caller's memory
	bool nofollow;         // a final link is not followed, whatever the kind
	// `path` stands for the descriptor `dirfd`, which may have outlived the right to write, or
	// come from outside a read-only mount.
	bool by_descriptor;
	bool is_deferred; // the call is made later, and its result is never learnt
	// Filled by call_matters.
	bool existed;
	bool is_link;    // the path ends in a symbolic link
	bool is_missing; // nothing is there, or a dangling link that the call follows
	struct statx status;
};

enum verdict {
	VERDICT_GO,
	VERDICT_DONE,      // the file was moved to the trash: skip the call
	VERDICT_PROTECTED, // errno is EPERM
	VERDICT_FAILED,    // the file could not be kept; errno says why
};

// Whether an open with these flags can change or create a file.
bool call_opens_for_change(int flags);
// Whether they give a descriptor that writes, but whose file was not kept at the open.
bool call_opens_for_appending(int flags);
// Whether the call creates a missing file, and whether it fails on an existing one.
bool call_creates(const struct call *call);
bool call_is_exclusive(const struct call *call);
mode_t call_created_type(const struct call *call);
// Whether the call changes a mode, an owner, times or extended attributes.
bool call_alters(const struct call *call);
// Whether the call can remove or overwrite data.
bool call_destroys(const struct call *call);
// Likewise, once call_matters has looked at what is there.
bool call_endangers(const struct call *call);
// Whether the call follows a final link in its first path.
bool call_follows(const struct call *call);
// Whether the call itself will fail with this errno of a path look-up.
bool call_cannot_reach(int error);

bool call_matters(struct author *author, struct call *call);
// Calls come in bursts. Returns whether this one of the process's own is in the same directory as
// the last, just before; call_locate then has less to do.
bool call_recall(struct keep *keep, const struct call *call);
// VERDICT_GO without keep->is_located means that the kernel will not find the path either.
enum verdict call_locate(struct keep *keep, const struct call *call);
// Whether the kernel is sure to refuse the call. `uid` is this thread's file system uid.
bool call_will_fail(struct keep *keep, const struct call *call, uid_t uid);
// Whether call_keep may open a file of the program's, which would drop its record locks.
bool call_opens_files(const struct keep *keep, const struct call *call);
enum verdict call_keep(struct keep *keep, const struct call *call);
// After VERDICT_FAILED: whether to make the call anyway. If so, records the loss.
bool call_may_proceed(struct keep *keep, const struct call *call);

// The line that tells why a call was refused and what to do, with its newline.
void call_explain(struct text *line, const struct keep *keep, const struct call *call,
		  enum verdict verdict, int cause);

#endif
