// SPDX-License-Identifier: MIT
// The changes that undo and restore make to the user's files. Each is recorded, before it is
// made, in an operation of its own, and whatever stands in the way goes to the trash: so a repair
// never destroys, can itself be undone, and can be cut short at any point.
#ifndef BELAY_UNDO_REPAIR_H
#define BELAY_UNDO_REPAIR_H

#include "backends/trash/keep/keep.h"
#include "backends/trash/trash.h"
#include "backends/trash/undo/loan.h"
#include "backends/trash/undo/stand-ins.h"
#include "common/map.h"

#define REPAIR_PROTECTED EKEYREJECTED // the path is one of belay's own

#define REPAIR_OVERTAKEN EL2NSYNC // a program has written there since the plan was made
#define REPAIR_REPORTED EL3RST    // each path that failed has had its own report

// What takes several steps to make is made under a name like this, then renamed. The next attempt
// clears away an unfinished one.
#define REPAIR_STAGING ".belay-restoring"

// A journal that stays open for notes. Under the store's lock nothing evicts it.
struct open_journal {
	uint64_t op; // 0 if there is none
	int fd;
};

struct repair {
	struct author author;
	struct keep *keep; // keep->from is the place being worked on
	const struct observer *observer;
	struct outcome totals;
	struct entries *modes_from;
	struct map directories; // from a path to the number of the entry there that removed it
	bool modes_learnt;      // that map is filled only once a directory is missing
	struct loans loans;
	size_t directory_loan; // on the place's directory
	bool staging;          // it works under REPAIR_STAGING, where nothing needs recording
	struct inodes inodes;  // that the file of the entry being reversed may have
	struct blob_cache blobs;
	struct open_journal noted[2]; // the latest first; a redo writes to two by turns
	uint64_t present_directory;   // a hash of the last one whose volume was there,
	int64_t present_at;           // and the uptime then
};

// `subject` is the newest operation being undone. The caller holds catalog_lock.
int repair_begin(struct repair *repair, const struct settings *settings,
		 const struct operation *subject, const char *command,
		 const struct observer *observer);
// Records what its changes have left, once they are all made.
void repair_settle(const struct repair *repair);
struct outcome repair_end(struct repair *repair);

void repair_report(struct repair *repair, const char *path, int cause);
void repair_progress(const struct repair *repair, size_t done, size_t total);
// Appends a note to an entry's journal.
int repair_note(struct repair *repair, const struct kept *kept, enum record_kind kind,
		struct note note);

// Appends one about the whole repair to its own journal.
int repair_note_own(struct repair *repair, enum record_kind kind, uint64_t by);
int repair_record_own(struct repair *repair, const struct record *record);
// Fails unless the entry's blob is there and sound.
int repair_check_blob(struct repair *repair, const struct kept *kept);

// Removes what a kill has left of a copy for the entry. Returns whether there was any.
bool repair_drop_unfinished(struct repair *repair, const struct kept *kept);
// Fails with BLOB_UNMOUNTED if the entry's path is on a volume that is away.
int repair_check_volume(struct repair *repair, const struct entry *entry);

// The directories that are missing above a place will get the modes they had when one of these
// entries, which may be NULL, removed them.
void repair_use_modes(struct repair *repair, struct entries *entries);
// Makes `path` the place to work on, with real directories above it, and the nearest one writable.
int repair_enter(struct repair *repair, const char *path);
// Ends the work there, and settles every loan.
void repair_leave(struct repair *repair);

// These act on that place.
// Sends whatever lies there to the trash.
int repair_clear(struct repair *repair);
// If the regular file `name`, which belongs there, is a database: does so with the logs beside the
// place that are later than `time`.
int repair_clear_logs(struct repair *repair, int dirfd, const char *name, int64_t time,
		      enum database_logs which);
// Records that something like `status` is about to be put there.
int repair_announce(struct repair *repair, const struct statx *status, uint64_t flags,
		    uint64_t files);
// Makes sure that it is a directory. A new one gets `mode`, or with 0 the usual one.
int repair_make_directory(struct repair *repair, mode_t mode);
// Gives it an owner and a mode.
int repair_alter(struct repair *repair, uid_t uid, gid_t gid, mode_t mode);
int repair_set_time(struct repair *repair, int64_t mtime);
// Renames something to it. Replaces nothing, and copes with a read-only directory.
int repair_move_here(struct repair *repair, int dirfd, const char *name);

#endif
