// SPDX-License-Identifier: MIT
// A resolved path: its open parent directory, its last name, its real path and its status.
#ifndef BELAY_PLACE_H
#define BELAY_PLACE_H

#include "backends/trash/keep/record.h"
#include "common/sys.h"

#include <limits.h>
#include <sys/stat.h>

// How long a directory's real path is trusted. Moves inside the run end that at once.
#define PATH_LIFETIME (NS_PER_SECOND / 1000)

struct place {
	int dirfd;      // -1 when closed; all else stays valid then
	bool exists;    // if not, `status` is zero
	bool slashed;   // the caller's path ended in a slash
	bool sandboxed; // on a volume that only a sandbox has: the path is the sandbox's
	bool pseudo;    // on a file system, such as /proc, whose files are not stored anywhere
	struct statx parent;
	struct statx status;
	char name[NAME_MAX + 1];
	struct text path;
	bool borrowed; // dirfd is the program's
	// path_buffer begins with the real path of `parent`, as found at the uptime `resolved_at`.
	// That is reused for a moment, if it is later than `trusted_since`.
	size_t parent_length;
	int64_t resolved_at, trusted_since;
	bool is_recalled; // it has been reused, and so may all else that was learnt of `parent`
	bool is_writable; // `parent` is known to be
	char listing[2048];
	char path_buffer[RECORD_PATH_SIZE];
};

void place_init(struct place *place);
// As place_init, but keeps what place_recall needs.
void place_reset(struct place *place);
void place_close(struct place *place);

// Finds the last name of a path without following it. EINVAL: it is "/", "." or "..".
int place_find(struct place *place, int dirfd, const char *path);
// Finds a directory under its own name, whatever the path ends with.
int place_find_directory(struct place *place, int dirfd, const char *path);
// As place_find, for a path whose status is known, if it lies in the directory that this place has
// just resolved. Leaves the place closed. On false, call place_find.
bool place_recall(struct place *place, int dirfd, const char *path, const struct statx *status);
// Opens a place that was recalled with the same arguments.
int place_open(struct place *place, int dirfd, const char *path);
// Follows symbolic links from the place, as open does. `spare` holds PATH_MAX bytes.
int place_follow(struct place *place, char *spare);
// Updates `exists` and `status`.
int place_refresh(struct place *place);

// Whether the place is a directory that is known not to be empty.
bool place_has_contents(struct place *place);

#endif
