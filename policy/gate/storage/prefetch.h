// SPDX-License-Identifier: MIT
// Questions to an object store that are sent early, each on a thread of its own, so that they share
// their round trips with whatever the planner asks meanwhile.
#ifndef BELAY_STORAGE_PREFETCH_H
#define BELAY_STORAGE_PREFETCH_H

#include "policy/gate/connection.h"

struct prefetch;

// Both return NULL if they cannot start. The caller then asks when it needs to know.
// Lists all that is below `directory`, page after page, until the first of them is taken.
struct prefetch *prefetch_listing(struct request *request, struct connection *connection,
				  const char *directory);
struct prefetch *prefetch_versioning(struct request *request, struct connection *connection);

// The rest accept NULL.
bool prefetch_lists(const struct prefetch *prefetch, const char *directory);
// Returns 1 with the next page, 0 if it has no more, or -1 with the listing's fault.
int prefetch_take_page(struct prefetch *prefetch, struct storage_page *page, struct fault *fault);
// Cancels it if it is under way.
void prefetch_free(struct prefetch *prefetch);

bool prefetch_is_versioned(struct prefetch *prefetch);

#endif
