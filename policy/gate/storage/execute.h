// SPDX-License-Identifier: MIT
// Carries a plan out: first keeps all that it would destroy, then takes its steps.
#ifndef BELAY_STORAGE_EXECUTE_H
#define BELAY_STORAGE_EXECUTE_H

#include "policy/gate/storage/plan.h"

// Up to this size, a transfer costs little but its round trips.
#define SMALL_FILE ((uint64_t)128 << 10)
// From this size on, it goes in parallel parts.
#define LARGE_FILE ((uint64_t)8 << 20)

int execute(struct storage_plan *plan);
// The plans of one command, in order. All that they destroy is kept before the first change.
int execute_all(struct storage_plan *plans, size_t count);
// The same for one, unless `check` fails. That is called once no other request is replacing the
// target.
int execute_if(struct storage_plan *plan, int (*check)(void *context), void *context);

// Calls `work` for each step, in several threads, until one fails.
typedef int step_work(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
int execute_each(struct storage_plan *plan, step_work *work);
// The same for `count` steps from `first` on.
int execute_some(struct storage_plan *plan, size_t first, size_t count, step_work *work);
// Whether the next file may well fare better.
bool execute_is_of_one_file(enum fault_code code);
// Returns 0 if the plan goes on without the step.
int execute_fail_step(const struct storage_plan *plan, struct plan_step *step,
		      const struct fault *fault);
void execute_note_done(struct storage_plan *plan, struct plan_step *step);

// Fails if the plan leaves names alone. `done` says what became of the rest.
int execute_check_skipped(const struct storage_plan *plan, const char *done);
// What may have become of a change that failed this way.
enum step_outcome execute_outcome(const struct fault *fault);

// For its parts: safeguard.c, transfer.c, remove.c and move.c. A step may be handled in any thread.

// Keeps the file that the step destroys, if there is one.
int safeguard_step(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
// Records a file's move or creation, just before it is made.
int safeguard_change(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
// Records what a write has left: the directories that it made, and if it has worked, the file.
void safeguard_written(struct storage_plan *plan, struct plan_step *step,
		       const struct storage_outcome *outcome, bool worked);
// Records a directory's removal. As on a disk, that must follow the records of what it held.
int safeguard_directory(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
// Between the keeping and the first change: makes what was kept durable.
int safeguard_sync(struct request *request);
// Just before a directory's files are deleted: checks that none has a newer version.
int safeguard_review(struct storage_plan *plan, struct site *site);
// Takes a step's records out of the log, if it is certain that it changed nothing.
void safeguard_withdraw(struct storage_plan *plan, struct plan_step *step);
// Does nothing for a delete. A move removes a file's source too, unless the plan does that later.
int transfer_step(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
// Removes a source that was left for later, if it is still there and unchanged.
int transfer_finish_move(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
// Sets `confirmed` in as many of the steps as one listing can.
void remove_confirm_listed(struct site *site, struct plan_step *const steps[], size_t count);
// Removes the sources of up to STORAGE_MOST_ENTRIES steps, a directory after what it holds. It may
// reorder them.
int remove_steps(struct storage_plan *plan, struct site *site, struct plan_step *batch[],
		 size_t count);
// Whether it moves many small files within one bucket.
bool move_goes_in_batches(const struct storage_plan *plan);
// In place of transfer_step for each.
int move_in_batches(struct storage_plan *plan);

#endif
