// SPDX-License-Identifier: MIT
// What a system call is about to destroy, and the keeping of it. Every door takes these steps:
//
//   call_matters    a quick look; if false, let the call happen (glance.c)
//   call_locate     finds keep->from and keep->to
//   call_will_fail  if true, let the kernel refuse it (doomed.c)
//   call_keep
//   the call itself, then call_succeeded or keep_cancel
#ifndef BELAY_CALL_H
#define BELAY_CALL_H

#include "backends/trash/keep/keep.h"

enum call_kind {
	CALL_UNLINK,
	CALL_RMDIR,
	CALL_RENAME, // flags: RENAME_*
	CALL_OPEN,   // flags: O_*; also stands for truncate
	CALL_CREATE, // flags: S_IFDIR or S_IFLNK; destroys nothing, but makes something fresh
	CALL_LINK,   // flags: AT_*
	CALL_CHMOD,  // flags: the new mode
};

struct call {
	enum call_kind kind;
	int dirfd;
	const char *path;
	int to_dirfd; // rename and link
	const char *to;
	unsigned flags;
	// `path` stands for an open descriptor, which may have outlived the right to write, or come
	// from outside a read-only mount.
	bool by_descriptor;
	bool path_is_readable; // the hook has read it already
	// Filled by call_matters, which may take an exclusive creation at its word.
	bool existed;
	struct statx status;
};

enum verdict {
	VERDICT_GO,
	VERDICT_DONE,      // it was moved to the trash, which leaves the call nothing to do
	VERDICT_PROTECTED, // errno is EPERM
	VERDICT_FAILED,    // it could not be kept; errno says why
};

// Whether an open with these flags can change or create a file.
bool call_opens_for_change(int flags);
// Whether they give a descriptor that writes, but whose file was not kept at the open.
bool call_opens_for_appending(int flags);
// Whether it makes a file where there is none, and whether it can do nothing else.
bool call_creates(const struct call *call);
bool call_is_exclusive(const struct call *call);
// Whether it can do away with something, rather than only add.
bool call_destroys(const struct call *call);
// Whether it follows a final link in its first path.
bool call_follows(const struct call *call);
// Whether an error of a look-up is one that the call itself will meet too.
bool call_cannot_reach(int error);

bool call_matters(const struct author *author, struct call *call);
// VERDICT_GO with keep->from closed means that the kernel will not find it either.
enum verdict call_locate(struct keep *keep, const struct call *call);
// Whether the kernel is sure to refuse it to `uid`, as whom this thread reaches files.
bool call_will_fail(struct keep *keep, const struct call *call, uid_t uid);
enum verdict call_keep(struct keep *keep, const struct call *call);
// For a call that failed to be kept: if the settings say to go on, records the loss.
bool call_may_proceed(struct keep *keep, const struct call *call);
// `fd` is what an open returned, or -1.
void call_succeeded(const struct author *author, const struct call *call, int fd);

// The line that tells why a call was refused and what to do, with its newline.
void call_explain(struct text *line, const struct keep *keep, const struct call *call,
		  enum verdict verdict, int cause);

#endif
