// SPDX-License-Identifier: MIT
// SFTP cannot replace a file on a condition, and tells times in whole seconds. Two requests that
// replaced one file at once would both keep the old bytes, and the first one's would be lost. So
// they take turns, among all the gates of this user.
#ifndef BELAY_STORAGE_TURN_H
#define BELAY_STORAGE_TURN_H

#include "policy/gate/storage/plan.h"

// Waits until no other request is replacing the plan's target. Closing *turn ends the turn; it is
// -1 if the plan needs none.
int turn_take(const struct storage_plan *plan, int *turn);

#endif
