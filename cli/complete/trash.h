// SPDX-License-Identifier: MIT
// Offers from the trash. Only its newest operations are read, so that Tab stays quick.
#ifndef BELAY_COMPLETE_TRASH_H
#define BELAY_COMPLETE_TRASH_H

#include "cli/complete/offer.h"

// Ids, newest first, a screenful at most.
offer_maker offer_runs, offer_turns, offer_steps, offer_marks_and_steps, offer_entries;
offer_maker offer_steps_and_paths, offer_undoable_steps_and_paths;
// The next name along a path that leads to something kept, even inside a removed tree.
offer_maker offer_kept_paths, offer_kept_paths_and_entries;

#endif
