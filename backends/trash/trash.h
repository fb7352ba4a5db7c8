// SPDX-License-Identifier: MIT
// The trash as the command line, the web page and MCP see it: query, plan, apply. They include
// nothing else from backends/trash, and only present what they get here.
//
// A function that takes a fault fills it when it returns -1 or NULL. Those that change anything
// take the store's lock themselves.
#ifndef BELAY_TRASH_H
#define BELAY_TRASH_H

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/database.h"
#include "backends/trash/journal/entries.h"
#include "backends/trash/journal/fingerprint.h"
#include "backends/trash/journal/index.h"
#include "backends/trash/keep/settings.h"
#include "backends/trash/undo/plan.h"
#include "common/fault.h"

// OP, or OP.N for one of its entries.
struct id {
	uint64_t op;
	size_t number; // 0 for the whole operation
};

// ---- Query. A visitor returns 0 for the next item; any other value ends the walk and is returned.

// Explains errno, after a read of the trash has failed. Returns -1.
int trash_unreadable(const char *root, struct fault *fault);
// Each operation comes as from operation_peek, and is freed after its visit.
int trash_each_operation(const char *root, const struct query *query,
			 int (*visit)(struct operation *operation, void *context), void *context,
			 struct fault *fault);
// What can be restored. A directory that was removed file by file is one item.
int trash_each_item(const char *root, const struct query *query,
		    int (*visit)(const struct kept *kept, void *context), void *context,
		    struct fault *fault);
// Sets *untouched to one of the paths that no operation has touched, or to NULL.
int trash_find_untouched(const char *root, char *const *paths, size_t count, const char **untouched,
			 struct fault *fault);
// Counts the operations without reading them, and gives the newest one's id, or 0.
int trash_count(const char *root, size_t *count, uint64_t *newest, struct fault *fault);
// The entries of the operation, which has that one. NOT_FOUND says what became of an evicted
// operation. Call entries_close even if this fails.
int trash_open_entries(struct entries *entries, const char *root, struct id id,
		       struct fault *fault);
int trash_each_step(const char *root, const struct step_query *query, step_visit *visit,
		    void *context, struct fault *fault);
// Adds the operations that an id stands for, newest first: a step's, or else just its own.
int trash_list_operations(struct ids *operations, const char *root, struct id id,
			  struct fault *fault);

// ---- Plan. undo/plan.h says how to read one.

struct plan *trash_plan(const struct settings *settings, const struct span *span,
			enum plan_flags flags, struct fault *fault);

// One state of a path that the trash can give back.
struct version {
	uint64_t op;
	size_t number; // of the entry that is it or holds it; 0 if only things below it were lost
	int64_t time;
	uint64_t mode;
	uint64_t size;
	bool sandboxed; // its path is a sandbox's own
	bool renamed;   // the file had another name when it was kept
	uint64_t step;
	bool in_bucket; // it is a version there, which the gate must fetch for a local copy
};

struct versions {
	char *path;
	struct version *items; // newest first
	size_t count;
	size_t chosen;
	bool exact;                  // chosen by id, so no other version fills in for it
	struct restore_batch *batch; // that they were found by, or NULL
};

// Lists the versions of `path`, and chooses the one that `id` names, or with a zeroed id the
// newest. A NULL path is that of the id. Clear them even if this fails.
int trash_choose(struct versions *versions, const char *root, const char *path, struct id id,
		 struct fault *fault);
// Searches the trash once for paths that are to be restored one after another. They must outlive
// the batch, and the batch the versions that are chosen with it. NULL only costs time.
struct restore_batch *trash_batch_new(const char *root, char *const *paths, size_t count);
void trash_batch_free(struct restore_batch *batch);
// As trash_choose, for any path.
int trash_choose_in(struct restore_batch *batch, struct versions *versions, const char *root,
		    const char *path, struct id id, struct fault *fault);
void trash_versions_clear(struct versions *versions);

// ---- Apply

// Each member may be NULL.
struct observer {
	void (*progress)(size_t done, size_t total, void *context);
	// The path did not come back, or cannot. The message is the reason alone.
	void (*problem)(const char *path, const struct fault *reason, void *context);
	void *context;
	void (*waiting)(void *context);   // for the lock
	bool (*cancelled)(void *context); // asked once the lock is held
};

// Starts zeroed. Free `remote`.
struct outcome {
	uint64_t op;        // that recorded the changes; 0 if there were none
	uint64_t step;      // of that operation
	uint64_t redo_step; // that followed it, on the way back to a mark
	uint64_t remote_op; // the gate's, if there are both
	uint64_t restored;  // files
	uint64_t directories;
	uint64_t moved;
	uint64_t displaced; // files sent to the trash; by an undo, only those that the span created
	uint64_t repositories; // whose own files are in none of the other counts
	uint64_t problems;     // what failed, and what was never kept
	uint64_t sandboxed;    // left in the trash, since their paths mean nothing here
	struct id *remote;     // entries that only the gate can undo
	size_t remote_count;
};

// Plans again under the lock, and undoes the local entries. The plan then tells what was left
// alone, and which entries are for the gate.
int trash_apply(struct plan *plan, const struct observer *observer, struct outcome *outcome,
		struct fault *fault);
// Restores the chosen version. With `to`, a copy goes there and the trash stays as it is.
int trash_restore(const struct settings *settings, const struct versions *versions, const char *to,
		  const struct observer *observer, struct outcome *outcome, struct fault *fault);

// ---- Delete for good

// Starts zeroed, and adds up over calls.
struct deletion {
	uint64_t deleted, freed;
};

int trash_delete(const char *root, struct id id, const struct observer *observer,
		 struct deletion *deletion, struct fault *fault);
// Deletes every operation up to `newest`. It goes on past a failure, and returns the last one.
int trash_empty(const char *root, uint64_t newest, const struct observer *observer,
		struct deletion *deletion, struct fault *fault);

#endif
