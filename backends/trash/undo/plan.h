// SPDX-License-Identifier: MIT
// The net change of a span, and what undoing it would do. status, diff and undo all present a plan.
// Strings that a visitor gets last until it returns. A visitor returns 0 to go on, or any other
// value, which ends the walk and is returned.
#ifndef BELAY_UNDO_PLAN_H
#define BELAY_UNDO_PLAN_H

#include "backends/trash/journal/net.h"
#include "backends/trash/journal/span.h"

struct plan;
struct settings;

enum plan_flags {
	PLAN_FORCE = 1 << 0,    // conflicts are named, and undone all the same
	PLAN_KEEP_NEW = 1 << 1, // what was created stays, unless it is in the way
	PLAN_ALL = 1 << 2,      // housekeeping too
	PLAN_QUICK = 1 << 3,    // do not ask git: no change is `lost`, and none has its words
	PLAN_HISTORY =
		1 << 4, // as it happened, undone or not, with no look at the disk; never apply it
};

// Why an undo leaves a change as it is.
enum obstacle {
	OBSTACLE_NONE,
	// Conflicts, which PLAN_FORCE overrides.
	OBSTACLE_CHANGED_LATER,
	OBSTACLE_IN_USE,
	OBSTACLE_DEPENDS, // it goes back only with something that cannot
	// What cannot come back.
	OBSTACLE_NOT_KEPT,
	OBSTACLE_EVICTED,
	OBSTACLE_SANDBOX, // its path was a sandbox's own; this is no failure
};

static inline bool obstacle_is_conflict(enum obstacle obstacle)
{
	return obstacle >= OBSTACLE_CHANGED_LATER && obstacle <= OBSTACLE_DEPENDS;
}

// A directory that went or came whole is one change.
struct change {
	enum change_kind kind;
	enum change_class class;
	const char *path;     // where the undo puts it; of what was created, where it lies
	const char *moved_to; // or NULL
	uint64_t mode, files, size;
	uint64_t step, op; // of its first entry,
	size_t number;     // which is OP.NUMBER
	int64_t time;
	const char *command; // that step's
	bool lost;           // its bytes are neither on disk nor in git
	bool interim; // what is lost is someone else's edit, and the entry is the one that has it
	bool remote;  // `path` is a URL, and only the gate knows of conflicts
	enum obstacle obstacle;
	const char *reason; // for the obstacle: "it was changed afterwards"; or ""
	const char *note;   // what undo does to a repository, "main goes back 2 commits"; an effect
	uint32_t handle;    // for plan_each_file
};

struct plan_summary {
	struct selection selection;
	uint64_t run;          // of its newest step
	const uint64_t *steps; // that have something to undo, newest first
	size_t step_count;
	uint64_t changes, work, lost, conflicts, effects;
	uint64_t unrecoverable; // work that was not kept, or is evicted
	uint64_t refused;       // those of them that are plain conflicts without PLAN_FORCE
	uint64_t undoable_work; // the other work, conflicts included
	uint64_t housekeeping;  // changes left out for want of PLAN_ALL
	uint64_t local, remote; // entries that an undo would see to; none: there is nothing to do
	uint64_t undone_by;     // the last undo of any of the span
};

// The span and the settings must outlive the plan. On a failure, *missing is the id that was not
// found, or 0.
struct plan *plan_new(const struct settings *settings, const struct span *span,
		      enum plan_flags flags, uint64_t *missing, struct fault *fault);
void plan_free(struct plan *plan);
// Plans the same operations again, from the journals and the files as they are now.
int plan_refresh(struct plan *plan);

const char *plan_root(const struct plan *plan);
const struct plan_summary *plan_summary(const struct plan *plan);

// Conflicts first, then lost work, the other work and the rest; each of these newest first.
typedef int change_visit(const struct change *change, void *context);
int plan_each_change(struct plan *plan, change_visit *visit, void *context);

// The remote entries that the gate is to undo, newest first.
int plan_each_remote(struct plan *plan, int (*visit)(uint64_t op, size_t number, void *context),
		     void *context);

// One side of a diff. A link's bytes are its target.
struct file_state {
	const char *path;    // NULL if there was no file
	uint64_t mode, size; // only the first `size` bytes count
	int fd;              // -1 if the bytes are not to be had; it is closed after the visit
};

// Visits each file and link of a local change, as it was before the span and after it.
typedef int file_visit(const struct file_state *before, const struct file_state *after,
		       void *context);
int plan_each_file(struct plan *plan, const struct change *change, file_visit *visit,
		   void *context);

#endif
