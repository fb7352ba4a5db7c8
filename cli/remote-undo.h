// SPDX-License-Identifier: MIT
// The remote steps of an undo, which pass the gate like any other change.
#ifndef BELAY_REMOTE_UNDO_H
#define BELAY_REMOTE_UNDO_H

#include "backends/trash/undo/repair.h"
#include "cli/context.h"
#include "cli/options.h"
#include "policy/client/client.h"

size_t remote_undo_count(struct kept *const steps[], size_t count);

// The steps that restore `path` from one operation: its entry `number`, or for a folder all that
// was taken from it. Returns an array to free, or NULL.
struct kept **remote_undo_choose(struct operation *operation, const char *path, size_t number,
				 uint64_t mode, size_t *count);

// For a caller with its own way to the gate: the arguments of "remote_undo", and what its result
// adds to the totals. No result counts as a problem.
cJSON *remote_undo_arguments(struct kept *const steps[], size_t count);
void remote_undo_add_totals(struct repair_totals *totals, const cJSON *result);

// Undoes those of the steps that are remote, and adds to the totals. `call` gives `confirmed` and
// the observer. Returns the gate's result, or NULL.
cJSON *remote_undo(const struct settings *settings, struct kept *const steps[], size_t count,
		   struct call_to_gate call, struct repair_totals *totals, struct fault *fault);
// The same, telling the user about it. A yes at undo's prompt is an approval; --yes is not.
enum status remote_undo_at_terminal(const struct context *context, const struct options *options,
				    struct kept *const steps[], size_t count,
				    struct repair_totals *totals);

#endif
