// SPDX-License-Identifier: MIT
// Where a plan's files are to go, and what is there now.
#ifndef BELAY_STORAGE_TARGETS_H
#define BELAY_STORAGE_TARGETS_H

#include "policy/gate/storage/plan.h"

// Asks the rules about the remote destination, as far as that can be done before the source is
// known.
int targets_permit(struct storage_plan *plan);
// Gives each step its target. Fails with EXISTS unless the plan may overwrite.
int targets_find(struct storage_plan *plan);
// For a mkdir. Fails with EXISTS if a file has the directory's name.
int targets_look_at_directory(struct storage_plan *plan, struct plan_step *step);

#endif
