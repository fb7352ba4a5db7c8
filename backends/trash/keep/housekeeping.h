// SPDX-License-Identifier: MIT
// Housekeeping is a program's own state, changed by that program: a client's history, a shell's, a
// sandbox's placeholder files. The same change by any other program is work.
#ifndef BELAY_HOUSEKEEPING_H
#define BELAY_HOUSEKEEPING_H

#include "backends/trash/keep/journal.h"

// Each item of the run's `housekeeping` list is one of these letters and a real path, which may end
// in
// '*'.
enum state_owner {
	STATE_OF_AGENT = '+',   // from belay.ini: of whatever the run's agent is
	STATE_OF_SHELL = '$',   // of a shell that reads command lines
	STATE_OF_CLIENT = 'a',  // plus the client's index
	STATE_OF_HELPERS = 'A', // likewise: of the client and its helpers
};

// ENTRY_HOUSEKEEPING or 0; but ENTRY_SCRATCH for the making of a placeholder, so that an undo takes
// away any that was left behind. `status` describes what lies at the path before the change; for a
// creation, only its type.
uint64_t housekeeping_flags(struct author *author, enum record_kind kind, const char *path,
			    const struct statx *status);
// Whether the path holds a login token of the author's own, which is neither kept nor recorded.
bool housekeeping_is_token(const struct author *author, const char *path);

#endif
