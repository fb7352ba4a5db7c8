// SPDX-License-Identifier: MIT
// A copy of an open file, which waits in its store's `held` directory until the file changes. It is
// in no journal before that, so that a file that is only read leaves no trace in the history.
#ifndef BELAY_RUN_STANDBY_H
#define BELAY_RUN_STANDBY_H

#include "backends/trash/keep/delta.h"
#include "backends/trash/keep/journal.h"

// All zeros is an empty one.
struct standby {
	struct record before;       // describes the file as it was; has no strings
	struct actor_ref actor;     // of its holder, who may be gone when a change is noticed
	char command[COMMAND_SIZE]; // likewise
	char *copy;                 // its path, or NULL; a large one may be a delta beside that
	struct blob_name name;
	uint64_t disk; // of such a delta
};

// Describes the file as its holder has it now. EAGAIN: it is no longer as in `status`.
int standby_describe(struct standby *standby, struct author *holder, const char *path,
		     const struct statx *status);
// Then copies it, or shares the blob of this entry if that has the same bytes. EAGAIN: the file did
// not hold still. ENOSPC: the copy would leave the volume short of room.
int standby_copy(struct standby *standby, struct author *holder, const char *path, uint64_t op,
		 uint64_t entry);
void standby_drop(struct standby *standby);
// Fails with ENOSPC unless the directory's volume can well spare the room for a copy of the file.
int standby_check_room(int directory, const struct statx *status);

// Whether the file still begins with the bytes of the copy.
bool standby_is_prefix(const struct standby *standby, const char *path);
// Writes an APPEND, or an OVERWRITE that uses up the copy. Returns the entry's id, or 0.
uint64_t standby_record(struct standby *standby, struct author *author, enum record_kind kind,
			const char *path);

#endif
