// SPDX-License-Identifier: MIT
// The shims' interface to the trash. All removals by one process form one operation, which goes on
// across shim_exec. The run's settings are found on first use, with or without libbelay.so.
#ifndef BELAY_TRASH_SHIM_H
#define BELAY_TRASH_SHIM_H

struct settings;

enum discard_flags {
	DISCARD_TREE = 1 << 0,     // a directory too, with all that is in it
	DISCARD_WRITABLE = 1 << 1, // only if nothing in it is write-protected
};

// Moves path to the trash in one step, provided that removing it piece by piece would wholly
// succeed. Otherwise returns -1, having changed and printed nothing: ENOENT if path does not
// exist, and for any other errno the caller goes the slow way, which finds and reports the cause.
// A final link is never followed. "/", "." and ".." are never taken.
int shim_discard(const char *path, enum discard_flags flags);

// unlinkat as libbelay.so does it: what is removed is kept, or the call fails and one line on
// standard error says why.
int shim_unlink(int dirfd, const char *path, int flags);

// Likewise, recorded as creations: a name for an open file that has none, and a new empty file.
int shim_link(int fd, int dirfd, const char *name);
int shim_create(int dirfd, const char *name);

// The settings of the run, or NULL.
const struct settings *shim_settings(void);

// execv, with libbelay.so and the run put back into the environment if they are missing.
int shim_exec(const char *program, char *const argv[]);

#endif
