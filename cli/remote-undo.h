// SPDX-License-Identifier: MIT
// The remote steps of an undo, which pass the gate like any other change.
#ifndef BELAY_REMOTE_UNDO_H
#define BELAY_REMOTE_UNDO_H

#include "backends/trash/repair.h"
#include "cli/context.h"
#include "cli/options.h"
#include "policy/client.h"

size_t remote_undo_count(struct kept *const steps[], size_t count);

// Undoes those of the steps that are remote, and adds to the totals. `call` gives `confirmed` and
// the observer. Returns the gate's result, or NULL.
cJSON *remote_undo(const struct settings *settings, struct kept *const steps[], size_t count,
		   struct call_to_gate call, struct repair_totals *totals, struct fault *fault);
// The same, telling the user about it. A yes at undo's prompt is an approval; --yes is not.
enum status remote_undo_at_terminal(const struct context *context, const struct options *options,
				    struct kept *const steps[], size_t count,
				    struct repair_totals *totals);

#endif
