// SPDX-License-Identifier: MIT
// An operation as its journal tells it: what one process destroyed, and what has become of it.
#ifndef BELAY_JOURNAL_OPERATION_H
#define BELAY_JOURNAL_OPERATION_H

#include "backends/trash/journal/kept.h"
#include "backends/trash/journal/path-set.h"
#include "backends/trash/journal/reader.h"
#include "backends/trash/journal/shard.h"
#include "common/map.h"

struct operation {
	uint64_t id;
	uint64_t length; // of its journal
	int64_t written; // the time of that file
	struct header header;
	struct summary summary;
	struct kept *entries; // may be NULL after operation_peek of a long one
	size_t count;
	// These are not known after operation_peek of a long one either.
	char *label; // of a mark or a turn, or NULL
	bool is_turn;
	struct ids undoes; // the operations that an undo worked on
	bool finished;     // and it was not cut short
	bool has_idle;     // some entry is KEPT_IDLE
	bool untidy;       // desktop_tidy may have work to do
	// What the header, the summary and the entries point into.
	char *header_strings, *scope, *strings;
};

// Both fail with ENOENT, or STORE_TOO_NEW.
struct operation *operation_load(const char *root, uint64_t id);
// Only the header and the summary. A long journal is read through once after each change, and
// otherwise only at its ends.
struct operation *operation_peek(const char *root, uint64_t id);
// Only the header.
struct operation *operation_load_header(const char *root, uint64_t id);
struct operation *operation_read_header(uint64_t id, const struct reader *reader);
// Visits each entry, unless `visit` is NULL, until a result other than 0, which is a failure. It
// keeps the entries only where notes tie them to each other.
typedef int operation_visit(const struct kept *kept, void *context);
struct operation *operation_scan(const char *root, uint64_t id, const struct reader *reader,
				 operation_visit *visit, void *context);
// The same for a journal that is not open yet.
struct operation *operation_scan_journal(const char *root, uint64_t id, operation_visit *visit,
					 void *context);
// All that operation_load gives but the entries, which it does not hold.
struct operation *operation_load_totals(const char *root, uint64_t id);
// Visits the entries of an operation, however it was loaded, until a result other than 0. Returns
// that, 0 or -1. Each lasts only for its visit. One that has left the trash since has none.
int operation_each_entry(const char *root, const struct operation *operation,
			 operation_visit *visit, void *context);
// Gives a peeked operation its entries. One that has left the trash since has none.
int operation_complete(const char *root, struct operation *operation);
// From a journal under another name.
struct operation *operation_load_file(const char *root, uint64_t id, const char *path);
void operation_free(struct operation *operation);
// Frees only what it points to.
void operation_clear(struct operation *operation);

// Groups what was removed file by file under the directory that went with it.
int operation_fold(struct operation *operation);
// Its two steps, for each entry from the last to the first. The one gives the number of the entry
// that removed its directory, or 0.
size_t operation_find_holder(const struct map *directories, const struct kept *kept);
int operation_note_holder(struct map *directories, const struct kept *kept);

// The id of its step, which in format 1 is its own.
uint64_t operation_step(const struct operation *operation);
// Whether it is an undo that brought things back, rather than one that took them away again.
bool operation_is_repair(const struct operation *operation);
// Whether it changed anything at all, and whether that was more than scratch.
bool operation_is_real(const struct operation *operation);
bool operation_is_notable(const struct operation *operation);
// Whether some process has its number, which in a sandbox was another namespace's.
bool operation_process_lives(const struct operation *operation);
// By its summary alone.
bool operation_may_touch(const struct operation *operation, const char *path);
// Whether any entry is at or below the path, or is a removed tree that held it.
bool operation_touches(const char *root, const struct operation *operation, const char *path);
// Visits the members that it touches, some more than once, until a result other than 0. Returns
// that, 0 or -1.
int operation_each_touched(const char *root, const struct operation *operation,
			   const struct path_set *set, path_visit *visit, void *context);

#endif
