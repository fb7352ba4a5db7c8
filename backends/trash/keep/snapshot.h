// SPDX-License-Identifier: MIT
// Keeps a regular file's present bytes in a blob that later writes cannot reach. A copy counts only
// if its source held still, and an earlier copy is shared only if it surely has the same bytes.
#ifndef BELAY_SNAPSHOT_H
#define BELAY_SNAPSHOT_H

#include "backends/trash/keep/keep.h"

#define SNAPSHOT_UNSTEADY ETXTBSY

// Whether an entry of the author's step holds an earlier version of the file, and still has its
// blob. If the file is also large, and was changed by that step, it needs no further copy.
bool snapshot_step_has_version(struct keep *keep, const struct place *place);
bool snapshot_is_needless(struct keep *keep, const struct place *place);
// Records an OVERWRITE without a blob, in those cases.
int snapshot_skip(struct keep *keep, const struct place *place);

// Writes an entry of this kind and with these added flags. The place is refreshed for each further
// attempt. Fails with SNAPSHOT_UNSTEADY, ENOENT if the file has gone, or as keep_by_copying does.
// `is_discarded`: the call is sure to do away with these bytes.
int snapshot_take(struct keep *keep, struct place *place, enum record_kind kind, uint64_t flags,
		  bool is_discarded);
// Before a file is truncated: keeps the file itself, and puts an empty one in its place. Fails,
// changing nothing, unless the file is huge or `any_size` is set, and nobody has it open or under
// another name.
int snapshot_by_replacing(struct keep *keep, struct place *place, bool any_size);

#endif
