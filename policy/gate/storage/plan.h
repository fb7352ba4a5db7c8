// SPDX-License-Identifier: MIT
// Exactly what a change would do, found out by reading alone. The user approves a plan, and only
// a plan is carried out.
#ifndef BELAY_STORAGE_PLAN_H
#define BELAY_STORAGE_PLAN_H

#include "backends/trash/remote.h"
#include "policy/gate/consent.h"
#include "policy/gate/digest.h"
#include "policy/gate/storage/site.h"

enum step_outcome {
	STEP_NOT_TRIED,
	STEP_REFUSED, // but an earlier try, or a part of this one, may have gone through
	STEP_UNSURE,
	STEP_DONE,
};

// One file or directory. A step has a source, a target, or both.
struct plan_step {
	enum action action;
	struct storage_entry source;   // a local one's path is its name below the local path
	char *target;                  // likewise
	struct storage_entry replaced; // what the target is now; zeroed if nothing
	int64_t local_ctime;           // of a local source, when it was read for the approval
	struct remote_receipt loss;    // of the file that it destroys
	struct remote_receipt change;  // of its move, or of what an undo puts there
	bool implied;                  // the source is a prefix that has no marker
	enum step_outcome outcome;
};

// A site is zeroed where the plan has none, or a local one.
struct storage_plan {
	struct request *request;
	enum action action; // that was asked for
	struct site from, to;
	const char *local_name; // as the client gave it
	char *local;            // the same made absolute, for people to read
	bool overwrite, recursive;
	bool of_directory;
	struct plan_step *steps; // a directory comes before what it holds
	size_t count;

	uint64_t files, bytes;
	uint64_t replaced;
	uint64_t victims, victim_bytes; // remote files that it destroys
	bool over_limit;                // too many bytes to keep
	bool undoable;
	bool automatic; // it needs no approval

	// What cannot be handled safely, and stays as it is.
	uint64_t skipped;
	char *first_skipped;
	uint64_t links_left; // local links and special files

	const struct storage_metadata *metadata; // of an upload, or NULL
	int blob;                                // an undo's source, in place of a local file
	// If set, takes the place of transfer_step.
	int (*transfer)(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
};

// Makes the plan for an action from the arguments of its operation.
int plan_make(struct storage_plan *plan, struct request *request, enum action action,
	      const cJSON *arguments);
// The same for one file from the trash, which goes to `url` whatever is there.
int plan_put_back(struct storage_plan *plan, struct request *request, const char *url, int blob,
		  const struct storage_metadata *metadata);
void plan_clear(struct storage_plan *plan);
// For a caller that makes the steps itself: adds an empty one, or returns NULL; then totals them.
struct plan_step *plan_add_step(struct storage_plan *plan);
void plan_count(struct storage_plan *plan);

// The remote file that a step destroys, and its site; or NULL.
const struct storage_entry *plan_victim(struct storage_plan *plan, const struct plan_step *step,
					struct site **site);

// In plan-words.c. Strings are to be freed, and are safe for a terminal.
char *plan_summary(const struct storage_plan *plan);
char *plan_undo_words(const struct storage_plan *plan);
// The first steps, as lines, or as {source, destination, size, replaces}.
cJSON *plan_details(const struct storage_plan *plan);
cJSON *plan_items(const struct storage_plan *plan);
// Puts the plan to the user in those words, as consent_seek does. Frees `details`.
enum consent plan_ask(const struct storage_plan *plan, const char *digest, cJSON *details,
		      int64_t deadline);

// In plan-digest.c: of all that it would do, the contents of local files included.
int plan_digest(struct storage_plan *plan, char text[DIGEST_TEXT_SIZE]);
void plan_digest_site(struct digest *digest, const struct site *site);
// Opens a step's local source, and checks that it is what was planned.
int plan_open_source(struct storage_plan *plan, struct plan_step *step, struct fault *fault);

// In targets.c.
// Asks the rules about the remote destination, as far as that can be done before the source is
// known.
int targets_permit(struct storage_plan *plan);
// Gives each step its target. Fails with EXISTS unless the plan may overwrite.
int targets_find(struct storage_plan *plan);
// For a mkdir. Fails with EXISTS if a file has the directory's name.
int targets_look_at_directory(struct storage_plan *plan, struct plan_step *step);

#endif
