// SPDX-License-Identifier: MIT
// What the trash can give back. A folder that was removed file by file counts as one thing.
#ifndef BELAY_JOURNAL_CONTENTS_H
#define BELAY_JOURNAL_CONTENTS_H

#include "backends/trash/journal/index.h"
#include "backends/trash/journal/kept.h"

// Visits each, newest first, until a result other than 0. Returns that, 0 or -1.
int contents_each(const char *root, const struct criteria *criteria,
		  int (*visit)(const struct kept *kept, void *context), void *context);

#endif
