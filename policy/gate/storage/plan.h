// SPDX-License-Identifier: MIT
// Exactly what a change would do, found out by reading alone. The user approves a plan, and only
// a plan is carried out.
#ifndef BELAY_STORAGE_PLAN_H
#define BELAY_STORAGE_PLAN_H

#include "backends/trash/remote.h"
#include "common/map.h"
#include "policy/gate/consent.h"
#include "policy/gate/digest.h"
#include "policy/gate/storage/site.h"

enum step_outcome {
	STEP_NOT_TRIED,
	STEP_REFUSED, // but an earlier try, or a part of this one, may have gone through
	STEP_UNSURE,
	STEP_DONE,
};

// One file or directory. A step has a source, a target, or both. A delete has only a source, which
// in a sync lies at the destination.
struct plan_step {
	enum action action;
	struct storage_entry source;   // a local one's path is its name below the local path
	char *target;                  // likewise
	struct storage_entry replaced; // what the target is now; zeroed if nothing
	int64_t local_ctime;           // of a local source, when it was read for the approval
	char *local_sum;               // and the digest of its bytes then, if it may grow
	size_t first_made;             // as in struct storage_outcome
	const struct kept *restores;   // in an undo: the entry whose state it brings back,
	const struct kept *kept;       // and the one that has the bytes and the metadata for that
	// Where a version is only a size and a time in seconds, these tell the contents apart too.
	uint64_t written_hash;        // of what it has written, or 0
	uint64_t expected_hash;       // in an undo: of what it may destroy, or 0
	struct remote_receipt loss;   // of the file that it destroys
	struct remote_receipt change; // of its move, or of the file that it creates
	bool implied;                 // the source is a prefix that has no marker
	bool stays;                   // the source is a directory that still holds something
	bool copied;                  // a file of a move, whose source is still to be removed
	bool confirmed;               // a listing has just shown that its source is unchanged
	bool unkept;                  // what it destroys cannot be kept
	enum step_outcome outcome;
	struct fault *failure; // in a plan that goes on: why this step was left
};

// A site is zeroed where the plan has none, or a local one.
struct storage_plan {
	struct request *request;
	size_t operand;     // its place in a batch
	enum action action; // that was asked for
	struct site from, to;
	const char *local_name; // as the client gave it
	char *local;            // the same made absolute, for people to read
	bool overwrite, recursive;
	bool sync, delete_extras;
	bool preserve;            // modes and times, under an SSH root
	const cJSON *filters;     // see policy/client/filters.h
	const char *content_type; // of an upload; NULL or "" to go by each name
	bool goes_on;             // after a failure that concerns one file alone
	bool among_others;        // it is one of a batch
	bool of_directory;
	struct plan_step *steps; // a directory comes before what it holds
	size_t count;
	bool targets_listed; // one listing has shown them all
	bool removes_later;  // a move's sources, in batches

	// Set by plan_count.
	uint64_t files, bytes;
	uint64_t replaced;
	uint64_t extras;     // files that a sync deletes, which are not among `files`
	uint64_t victims;    // remote files that it destroys
	uint64_t kept_bytes; // to be downloaded for undo
	uint64_t unkept,
		over_limit; // victims that are not kept, and those of them that are too large
	bool versioned;     // the server keeps the victims
	bool undoable;
	bool automatic; // it needs no approval

	// What cannot be handled safely, and stays as it is.
	uint64_t skipped;
	char *first_skipped;
	uint64_t links_left; // links and special files, here or under an SSH root
	// By the hashes of names below the source, without a final slash: those that are left out,
	// and the directories that hold them.
	struct map left_out, occupied;
	struct storage_page directories; // of a local source that goes to an SSH root: all of them
	struct storage_page extra_files; // that a sync has found only at the destination

	const struct storage_metadata *metadata; // of an upload, or NULL
	int blob;                                // the source, in place of a local file; or -1
	// If set, it writes each file to the destination, and fills in what it can of `outcome`.
	int (*write)(struct storage_plan *plan, struct plan_step *step,
		     struct storage_outcome *outcome, struct fault *fault);
};

// Makes the plan for an action from the arguments of its method.
int plan_make(struct storage_plan *plan, struct request *request, enum action action,
	      const cJSON *arguments);
// The same for one of a batch. It is not counted yet.
int plan_make_part(struct storage_plan *plan, struct request *request, enum action action,
		   const cJSON *arguments, size_t operand);
// The same for one open file, which goes to `url` whatever is there.
int plan_put_back(struct storage_plan *plan, struct request *request, const char *url, int blob,
		  const struct storage_metadata *metadata);
void plan_clear(struct storage_plan *plan);

// For a caller that builds a plan: begin it, open and connect its sites, add steps, and count.
void plan_begin(struct storage_plan *plan, struct request *request, enum action action);
struct plan_step *plan_add_step(struct storage_plan *plan);
void plan_clear_step(struct plan_step *step);
// Whether a name below the source, or a directory above that name, is in plan->left_out.
bool plan_leaves_out(const struct storage_plan *plan, const char *name);
// A question for request_ask, about the plan's local path.
cJSON *plan_message(const struct storage_plan *plan, const char *ask, const char *name);
// Asks the client what is at and below the local path. See policy/client/local.h.
cJSON *plan_survey(struct storage_plan *plan);

// In plan-count.c.
// Adds up the steps, and chooses the victims to keep: the smallest, within *keep_budget, which it
// lowers. NULL stands for keep_limit.
int plan_count(struct storage_plan *plan, uint64_t *keep_budget);
// The same for the plans of one command, which share the budget.
int plan_count_all(struct storage_plan *plans, size_t count, uint64_t *keep_budget);
// How many of so many jobs its sites can take at once.
size_t plan_workers(struct storage_plan *plan, size_t jobs);
// Where a step's source is.
struct site *plan_source_site(const struct storage_plan *plan, const struct plan_step *step);
// The remote file that a step destroys, and its site; or NULL.
const struct storage_entry *plan_victim(const struct storage_plan *plan,
					const struct plan_step *step, struct site **site);

// In plan-words.c, for the `count` plans of one command. Strings are to be freed, and are safe for
// a terminal.
char *plan_summary(const struct storage_plan *plans, size_t count);
char *plan_undo_words(const struct storage_plan *plans, size_t count);
// A line for every step.
cJSON *plan_details(const struct storage_plan *plans, size_t count);
// The first steps, as {action, source, destination, type, size, replaces}, and every step that
// loses a file, with `kept` false.
cJSON *plan_items(const struct storage_plan *plan);

// In plan-digest.c: what an approval is bound to.
// Of all that a plan would do, the contents of local files included.
int plan_digest(struct storage_plan *plan, char text[DIGEST_TEXT_SIZE]);
void plan_digest_site(struct digest *digest, const struct site *site);
// Opens a step's local source, and checks that it is what was planned. One that goes to an SSH
// root may have grown, and is then sent as far as it went when it was first opened.
int plan_open_source(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
// For a plan that is made again after a wait for approval: a local file that has only been appended
// to keeps the size that was asked about.
void plan_keep_sizes(struct storage_plan *plan, const struct storage_plan *earlier);

// In plan-consent.c.
// As consent_recall, and consent_seek, for the plans of one command.
int plan_recall(const struct storage_plan *plans, size_t count);
enum consent plan_seek(struct storage_plan *plans, size_t count, int64_t deadline);
// The same for one plan, with a digest and details of the caller's own. Frees `details`.
enum consent plan_ask(const struct storage_plan *plan, const char *digest, cJSON *details,
		      int64_t deadline);

// In directories.c, for a copy to or from an SSH root.
// Takes the `folders` of a survey.
int directories_note(struct storage_plan *plan, const cJSON *folders);
// Once the steps are taken, gives the directories that they have made their modes and times.
int directories_finish(struct storage_plan *plan);

// In sync.c: drops the steps that would change nothing, and adds the deletes.
int sync_finish(struct storage_plan *plan);

// In targets.c.
// Asks the rules about the remote destination, as far as that can be done before the source is
// known.
int targets_permit(struct storage_plan *plan);
// Gives each step its target. Fails with EXISTS unless the plan may overwrite.
int targets_find(struct storage_plan *plan);
// For a mkdir. Fails with EXISTS if a file has the directory's name.
int targets_look_at_directory(struct storage_plan *plan, struct plan_step *step);

#endif
