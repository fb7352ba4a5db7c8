// SPDX-License-Identifier: MIT
// Work that a run made and then threw away itself, as by `git reset --hard`. The run's net change
// says nothing of it, yet it is the commonest accident.
#ifndef BELAY_DISCARDED_H
#define BELAY_DISCARDED_H

#include "backends/trash/trash.h"

// Each gets `context`, and returns 0 to go on, or another value to stop.
struct discarded_visitor {
	// A loss by git, or a removed directory. It is a change of that step alone.
	change_visit *loss;
	// May be NULL. A step that removed only single files, which are mostly temporaries.
	int (*tidying)(uint64_t step, uint64_t files, uint64_t size, void *context);
	void *context;
};

// Looks through the newest steps of the run or turn that `span` and its `plan` stand for, and
// passes over the losses that the plan has already. Other spans have none.
int discarded_each(const struct settings *settings, const struct span *span, struct plan *plan,
		   const struct discarded_visitor *visitor);

#endif
