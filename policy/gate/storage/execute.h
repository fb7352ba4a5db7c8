// SPDX-License-Identifier: MIT
// Carries a plan out: first keeps all that it would destroy, then takes its steps.
#ifndef BELAY_STORAGE_EXECUTE_H
#define BELAY_STORAGE_EXECUTE_H

#include "policy/gate/storage/plan.h"

int execute(struct storage_plan *plan);
// The same, unless `check` fails. That is called once no other request is replacing the target.
int execute_if(struct storage_plan *plan, int (*check)(void *context), void *context);

// Calls `work` for each step, in several threads, until one fails.
typedef int step_work(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
int execute_each(struct storage_plan *plan, step_work *work);

// What may have become of a change that failed this way.
enum step_outcome execute_outcome(const struct fault *fault);

// For its two halves, safeguard.c and transfer.c. A step may be handled in any thread.

// Records what the step is about to do, with the bytes that it destroys.
int safeguard_step(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
// Records a file's move at the last moment, since undo can hardly tell that one was never made.
int safeguard_move(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
// Records a directory's removal. As on a disk, that must follow the records of what it held.
int safeguard_directory(struct storage_plan *plan, struct plan_step *step, struct fault *fault);
// Between the keeping and the first change: makes what was kept durable, and checks that a delete
// would take no newer version.
int safeguard_settle(struct storage_plan *plan);
// Takes a step's records out of the log, if it is certain that it changed nothing.
void safeguard_withdraw(struct storage_plan *plan, struct plan_step *step);
// Does nothing for a delete. A move removes a file's source too.
int transfer_step(struct storage_plan *plan, struct plan_step *step, struct fault *fault);

#endif
