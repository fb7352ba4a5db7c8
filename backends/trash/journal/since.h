// SPDX-License-Identifier: MIT
// To go back to a mark, the undos and redos since then must go back too, where they have changed
// what stood at the mark.
#ifndef BELAY_JOURNAL_SINCE_H
#define BELAY_JOURNAL_SINCE_H

#include "backends/trash/journal/span.h"

// `repairs` are the operations since the mark that undid or redid something, newest first. With
// `spares_undos`, the undos among them are not added.
int since_follow_repairs(const char *root, const struct span *span, const struct ids *repairs,
			 struct selection *selection);

#endif
