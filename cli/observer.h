// SPDX-License-Identifier: MIT
// Shows the progress and the problems of an undo or a restore.
#ifndef BELAY_OBSERVER_H
#define BELAY_OBSERVER_H

#include "backends/trash/repair.h"

extern const struct repair_observer terminal_observer;

#endif
