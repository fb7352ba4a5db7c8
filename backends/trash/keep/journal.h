// SPDX-License-Identifier: MIT
// Writes journals: one file for each operation, only ever appended to. No descriptor outlives a
// call and no writer waits for another, so any number of threads and processes may write at once.
#ifndef BELAY_JOURNAL_H
#define BELAY_JOURNAL_H

#include "backends/trash/keep/record.h"
#include "backends/trash/keep/run-state.h"
#include "common/sys.h"

#include <limits.h>
#include <stdatomic.h>
#include <sys/types.h>

// The ids that share a directory of the journal: about 36 minutes' worth.
#define JOURNAL_SHARD UINT64_C(2176782336)

// No operation of a program has entries further apart than this.
#define LONGEST_OPERATION (3600 * NS_PER_SECOND)
// And it is over after this long a pause.
#define LONGEST_PAUSE (60 * NS_PER_SECOND)

// One process, as the writer of an operation. Its threads share it.
struct author {
	const struct settings *settings;
	uint64_t run;
	uint64_t depth;
	pid_t pid;
	bool foreign;        // another process than this one
	bool may_burst;      // its entries may go through extent.h
	bool begins_turn;    // its operation's id is the turn's
	const char *command; // NULL: its command line, less what might be secret
	const char *project; // NULL: the run's
	_Atomic uint64_t op; // 0 until the first entry
	_Atomic uint64_t last_entry;
	uint64_t own_step; // if set, its step whatever its process does; an undo gets one
	uint64_t backdate; // if set, the id of its one entry
	uint64_t notice_flags;
	struct actor_ref actor;
};

struct journal_space {
	char path[PATH_MAX];
	char cwd[PATH_MAX];
	char arguments[PATH_MAX];
	char command[COMMAND_SIZE];
	char step_command[COMMAND_SIZE];
	char line[RECORD_LINE_SIZE];
};

// Sets `path` to the operation's journal.
void journal_path(struct text *path, const char *root, uint64_t op);

// Creates an empty journal with the first free id from *op on. Returns its descriptor.
int journal_create(const char *root, uint64_t *op, struct text *path);

// Gives the entry its id and time, and appends it to the author's operation, which is begun if
// need be. Returns that operation's id, or 0.
uint64_t journal_add_entry(struct author *author, struct record *record,
			   struct journal_space *space);
// Begins a new operation for the author, with no entry yet. Returns its id, or 0.
uint64_t journal_begin(struct author *author, struct journal_space *space);
// Appends a record to any operation that exists.
int journal_add(const char *root, uint64_t op, const struct record *record,
		struct journal_space *space);
// The same for records that are encoded already. `buffer` is working space.
int journal_add_lines(const char *root, uint64_t op, const struct text *lines,
		      char buffer[PATH_MAX]);
// For the many notes of one who holds the store's lock: opens a journal, and appends to it.
int journal_open(const char *root, uint64_t op, char buffer[PATH_MAX]);
int journal_write(int fd, const struct record *record, struct journal_space *space);
// Notes that an entry's blob has become a delta of `stored` bytes, and so takes less room.
void journal_note_delta(const char *root, uint64_t op, uint64_t entry, uint64_t disk,
			uint64_t stored, struct journal_space *space);

#endif
