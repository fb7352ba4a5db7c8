// SPDX-License-Identifier: MIT
// The inside of a plan, for the files that make and apply one.
//
// A plan is a net change (net.h) in which each node is either selected for the undo or not. A
// selected node that has an obstacle is left as it is, and so is every node that depends on it.
//
//   plan.c          loads the span, and runs the stages below
//   select.c        selects the nodes that the user has asked for
//   dependencies.c  ties together those that go back only together
//   trace.c         compares the model with the later journals
//   conflicts.c     compares it with the disk, as do slots.c and sameness.c
//   repacked.c      allows for a later `git gc`, by what refs.c knows of a repository
//   integrity.c     checks that a repository will be sound
//   checkpoints.c   allows for the checkpoints of SQLite
//   obstacles.c     decides which of the differences are conflicts
//   changes.c       folds nodes into the changes that the user sees
//   versions.c      opens a node's bytes from before and after the span
//   lost.c          asks whether those from before are still to be had elsewhere
//   undo.c          applies it, with retrace.c
#ifndef BELAY_UNDO_PLANNER_H
#define BELAY_UNDO_PLANNER_H

#include "backends/trash/journal/blob.h"
#include "backends/trash/keep/settings.h"
#include "backends/trash/undo/loan.h"
#include "backends/trash/undo/plan.h"

enum plan_node_flags {
	NODE_SELECTED = NODE_FIRST_FREE_FLAG << 0,
	NODE_CHECKING = NODE_FIRST_FREE_FLAG << 1, // against the disk, in this round
	NODE_CHECKED = NODE_FIRST_FREE_FLAG << 2,
	NODE_LEFT = NODE_FIRST_FREE_FLAG << 3,
	NODE_SAME = NODE_FIRST_FREE_FLAG << 4,    // as before the span after all, so not shown
	NODE_PARTIAL = NODE_FIRST_FREE_FLAG << 5, // a tree of which only the named paths come back
	NODE_GROUP = NODE_FIRST_FREE_FLAG << 6,   // a directory that goes back whole or not at all
	NODE_IN_GROUP = NODE_FIRST_FREE_FLAG << 7,
	NODE_GIT_OBJECT = NODE_FIRST_FREE_FLAG << 8,
	NODE_CHANGED_LATER = NODE_FIRST_FREE_FLAG << 9, // by a step that stands, or by someone else
	NODE_RESUMED = NODE_FIRST_FREE_FLAG << 10,      // an undo was killed while it worked on it
	NODE_REAL_DIRECTORY = NODE_FIRST_FREE_FLAG << 11,
	NODE_LISTED = NODE_FIRST_FREE_FLAG << 12, // it heads a change
	NODE_LOST = NODE_FIRST_FREE_FLAG << 13,
	NODE_EXCLUDED = NODE_FIRST_FREE_FLAG << 14, // housekeeping that was not asked for
};

enum reason {
	REASON_NONE,
	REASON_CHANGED,
	REASON_DIVERGED,
	REASON_MISSING,
	REASON_OCCUPIED,
	REASON_NO_DIRECTORY,
	REASON_UNREACHABLE,
	REASON_HOLDS_LATER,
	REASON_OPEN,
	REASON_PID_FILE,
	REASON_IN_FLIGHT,
	REASON_CHECKED_OUT,
	REASON_BRANCH_MOVED,
	REASON_DEPENDS,
	REASON_NOT_KEPT,
	REASON_REWRITTEN, // a conflict that PLAN_FORCE cannot override
	REASON_PRUNED,
	REASON_EVICTED,
	REASON_SANDBOX,
};

struct dependency {
	uint32_t node, on;
};

// For a node whose file has changed in form only, as by `git gc`, or a directory that is reused.
enum waiver {
	WAIVE_NOTHING,
	WAIVE_CHECK, // it is undone without a look at its file
	WAIVE_ALL,   // and its entries are only marked, since nothing is left for them to do
};

// New contents that the undo gives a file, if the node is undone.
struct substitute {
	uint32_t node;
	char *path, *bytes;
	size_t size;
};

// What the undo does to a git or data directory.
struct account {
	uint32_t node;
	bool lost; // it brings back lost work
	char words[512];
};

struct plan {
	const struct settings *settings;
	const struct span *span;
	enum plan_flags flags;
	struct plan_summary summary;
	struct path_set paths; // the span's
	struct net net;

	struct dependency *dependencies;
	size_t dependency_count;
	struct map ends;   // see end_of_group in conflicts.c,
	size_t ends_known; // which has taken in this many dependencies
	bool wants_later;  // the operations that followed the span would settle a doubt
	bool busy;         // an agent is at work, and may change a file while the undo does
	int64_t time;      // at which the disk was looked at, by the clock that stamps files
	uint64_t step;     // unless 0, the one that the undo joins
	struct map writers;
	struct map restored_paths, last_on_inode, interim; // see trace.h
	struct map lost_interim; // by node: the event of trace_interim, if that version is lost
	struct map linked;       // by inode: the last event on a file with several names
	bool has_listed_linked;
	struct map waivers; // by node
	struct map remade;  // from a new directory to the node that brings back its path's old one
	struct loans loans; // these two are for locked.h
	struct map true_modes;
	struct substitute *substitutes;
	size_t substitute_count;
	struct account *accounts;
	size_t account_count;
	struct blob_cache blobs;
	uint32_t last_gone;    // the removed directory that slots.c has last looked for,
	bool last_gone_absent; // and what it found

	uint32_t *changes; // the nodes that head one, in the order of plan_each_change
	size_t change_count;
	struct ids steps;
};

static inline bool plan_is_undone(const struct plan *plan, uint32_t node)
{
	return (net_node(&plan->net, node)->flags & (NODE_SELECTED | NODE_LEFT)) == NODE_SELECTED;
}

// select.c
void select_nodes(struct plan *plan);
// Whether the span names no paths, or this one lies within one of them.
bool plan_covers(const struct plan *plan, const char *path);
// Unless the removed tree is wanted whole, only what is selected in it comes out.
void plan_take_in_part(struct plan *plan, uint32_t tree);

// dependencies.c
// `node` can go back only if `on` does.
void plan_depend(struct plan *plan, uint32_t node, uint32_t on);
void dependencies_form_groups(struct plan *plan);
// Selects what the selected nodes depend on, and makes those that are yet to be checked
// NODE_CHECKING. Returns whether there are any.
bool dependencies_begin_round(struct plan *plan);
// Leaves alone whatever depends on a node that is left.
void dependencies_spread_obstacles(struct plan *plan);

// obstacles.c
void plan_obstruct(struct plan *plan, uint32_t node, enum reason reason);
// Leaves the node as it is, and does not show it.
void plan_pass_over(struct plan *plan, uint32_t node);
// Whether it goes back even if it has been made again since.
bool plan_is_rebuildable(struct plan *plan, uint32_t node);
// Accepts node 0.
void plan_waive(struct plan *plan, uint32_t node, enum waiver waiver);
enum waiver plan_waiver(const struct plan *plan, uint32_t node);
// Takes over the path and the bytes. NULL for either means that memory has run out.
void plan_substitute(struct plan *plan, uint32_t node, char *path, char *bytes, size_t size);

// repacked.c
// Before the checks of a group's nodes.
void repacked_allow(struct plan *plan, uint32_t group);

// integrity.c
// After them.
void integrity_check(struct plan *plan, uint32_t group);

// checkpoints.c
// Whether the node is part of a database that only a checkpoint has changed since the span.
bool checkpoints_explain(struct plan *plan, uint32_t node);
// In place of sameness_check, if it returns true.
bool checkpoints_compare(struct plan *plan, uint32_t node);

// conflicts.c
// Checks the nodes that are NODE_CHECKING.
void conflicts_check(struct plan *plan);

// changes.c
int changes_list(struct plan *plan);
// Puts every change in words now, while the disk is as it was planned.
void changes_describe(struct plan *plan);
// Whether the node is shown as part of its directory's change.
bool changes_is_folded(const struct plan *plan, uint32_t node);

// versions.c
// Finds what a removed tree has at the node's place.
int versions_find_in_holder(struct plan *plan, uint32_t node, struct blob *blob);
// These fill all but the path. Close the descriptor.
void versions_open_before(struct plan *plan, uint32_t node, struct file_state *state);
void versions_open_after(struct plan *plan, uint32_t node, struct file_state *state);
// The node's version that an event has kept: its own, or the removal of the tree that holds it.
void versions_open_kept(struct plan *plan, uint32_t node, uint32_t event, struct file_state *state);

// repository.c
// The first call for a node decides, so that the words still hold once the undo has been made.
// `staged` is a file whose staged version the span has dropped, or NULL. The result lasts until the
// next call.
const struct account *repository_describe(struct plan *plan, uint32_t node, const char *staged);
// The event that dropped a branch or a stash there, or else the last that changed work; or 0.
uint32_t repository_culprit(struct plan *plan, uint32_t node);

#endif
