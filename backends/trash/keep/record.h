// SPDX-License-Identifier: MIT
// The records of a journal, and their form as lines. belay-trash(5) is the specification.
#ifndef BELAY_RECORD_H
#define BELAY_RECORD_H

#include "common/text.h"

#define FORMAT_VERSION 2

// The id of a run or an operation is the microsecond in which it began.
#define ID_BASE 36
#define ID_SIZE 16
#define ID_TO_TIME(id) ((int64_t)((id)*1000))
#define TIME_TO_ID(time) ((uint64_t)(time) / 1000)

// The longest path that can be kept, and a line that holds it with every byte escaped, or two with
// a third of them.
#define RECORD_PATH_SIZE ((size_t)128 * 1024)
#define RECORD_LINE_SIZE (7 * RECORD_PATH_SIZE / 2)

enum record_kind {
	RECORD_OPERATION,
	// Entries: what was done to a path.
	RECORD_REMOVE,
	RECORD_OVERWRITE,
	RECORD_MOVE,
	RECORD_EXCHANGE,
	RECORD_CREATE,
	RECORD_APPEND,
	RECORD_ALTER,  // its mode, owner, times or extended attributes
	RECORD_LOST,   // destroyed and not kept
	RECORD_EFFECT, // on a remote, and impossible to undo
	// Notes: what became of an earlier entry.
	RECORD_CANCEL,
	RECORD_UNDOING,
	RECORD_UNDONE,
	RECORD_SUPERSEDED, // undone by the reversal of another entry, so its blob is still there
	RECORD_REDONE,
	RECORD_UNCHANGED, // the file was opened for writing, and closed as it was
	RECORD_SETTLED,
	RECORD_CHECKSUM, // of its blob, in `by`
	RECORD_TAKEN,
	RECORD_PURGED,
	RECORD_GATHERED, // into a tree, for the desktop's trash
	RECORD_EXPORTED, // to there
	// About the whole operation.
	RECORD_SUMMARY,
	RECORD_MARK,
	RECORD_UNDOES,   // an undo works on the operation in `by`
	RECORD_FINISHED, // and was not cut short
	// About hard links; see undo/links.h.
	RECORD_LINKED, // the file at `path` in a removed tree is a copy of `inode`
	RECORD_STAND_IN,
};

enum entry_flags {
	ENTRY_SCRATCH = 1 << 0,
	ENTRY_COPY = 1 << 1,     // the blob is a copy, not the thing itself
	ENTRY_TREE = 1 << 2,     // a folder with its contents
	ENTRY_REPLACED = 1 << 3, // removed by a rename onto it; of an ALTER, its attributes too
	ENTRY_TWIN = 1 << 4,     // beside the copy lies a link to the file, which has other names
	ENTRY_ASTRAY = 1 << 5,   // the path is a sandbox's own, and means nothing outside it
	ENTRY_REMOTE = 1 << 6,   // the path is a URL, and a kept file's detail is its metadata
	ENTRY_UNKEPT = 1 << 7,   // no blob: the state before the step needs none
	ENTRY_HOUSEKEEPING = 1 << 8, // a program's own state, changed by that program
	ENTRY_OWNER = 1 << 9,        // of an ALTER: what it changes, if not the mode
	ENTRY_TIMES = 1 << 10,
	ENTRY_RECOVERED = 1 << 11, // a blob whose own entry was lost; the path is made up
	ENTRY_VERSIONED = 1 << 15, // no blob: the bucket holds the version that the metadata names
};

struct header {
	uint64_t version;
	uint64_t run;
	uint64_t pid;
	uint64_t depth; // 0: a program's doing; 1: an undo; 2: the undo of an undo, and so on
	const char *cwd;
	const char *command;
	uint64_t step;
	uint64_t turn;
	uint64_t boot; // a hash of the boot id, within which uptimes compare
	const char *project;
	const char *step_command; // "" if it is `command`
};

struct entry {
	uint64_t id; // uptime: names the blob, and orders the entries of a run
	int64_t time;
	uint64_t flags;
	uint64_t mode;
	uint64_t uid;
	uint64_t gid;
	uint64_t device;
	uint64_t inode;
	uint64_t files; // in a tree; otherwise 1, or 0 for a folder
	uint64_t size;
	uint64_t disk; // what the blob adds to the store
	int64_t mtime;
	int64_t ctime; // 0 if too recent to tell this version from the next
	int64_t folder_mtime;
	const char *store; // "" for the home store
	const char *path;
	const char *detail; // where it was moved to, or why it was lost
	uint64_t links;
};

// What lay at an entry's path once its process was done with it.
struct settled {
	uint64_t entry;
	uint64_t at;   // uptime
	int64_t time;  // by the clock that stamps files
	uint64_t mode; // 0 if nothing was there
	uint64_t inode;
	uint64_t size;
	int64_t mtime;
	int64_t ctime;
	uint64_t hash;  // of the contents, or 0
	uint64_t image; // of a write-ahead log: that of its database (journal/wal.h), or 0
};

struct mark {
	uint64_t is_turn;
	const char *label;
};

struct note {
	uint64_t entry;
	uint64_t by;    // UNDONE, TAKEN: the operation that did it; GATHERED: the tree's own entry
	uint64_t inode; // UNDONE: that one's last entry for it; UNDOING: what lay at the entry's
			// path; EXPORTED: xdg_trash_identity
	uint64_t files; // TAKEN: what left the tree
	uint64_t size;
	uint64_t disk;
	const char *path; // GATHERED, of the tree itself: its store; EXPORTED: the item
};

// The file that had this number at this time. Numbers are reused.
struct inode_ref {
	uint64_t device;
	uint64_t inode;
	int64_t time;
};

// A file has come back as a copy.
struct stand_in {
	struct inode_ref original, copy;
	const char *path;
};

// The totals of the records before it, so that a listing need not read them.
struct summary {
	uint64_t covers; // bytes of journal
	int64_t last_time;
	uint64_t removed; // files
	uint64_t overwritten;
	uint64_t folders;
	uint64_t moved;
	uint64_t created;
	uint64_t lost;
	uint64_t size;      // of all that was removed or overwritten
	uint64_t disk;      // of what is still in the trash
	uint64_t entries;   // that stand for a change
	uint64_t precious;  // those of them that are not scratch
	uint64_t pending;   // that can be undone
	uint64_t at_stake;  // those of them that hold more than scratch
	uint64_t held;      // entries that eviction would take from the user: 0 if all is scratch
	uint64_t elsewhere; // entries whose blobs are not in the home store
	uint64_t undone_by;
	const char *path; // that holds all that was touched
};

struct record {
	enum record_kind kind;
	union {
		struct header header;
		struct entry entry;
		struct note note;
		struct settled settled;
		struct summary summary;
		struct mark mark;
		struct stand_in stand_in;
	};
	uint64_t offset; // where a reader found it
};

const char *id_format(char buffer[ID_SIZE], uint64_t id);
const char *record_kind_name(enum record_kind kind);
bool record_is_entry(enum record_kind kind);

void record_encode(const struct record *record, struct text *line);
// Decodes a line, less its newline, in place. False if it is torn or damaged.
bool record_decode(struct record *record, char *line, size_t length);
// The same for a line that has passed before, without the cost of its checksum.
bool record_decode_again(struct record *record, char *line, size_t length);

#endif
