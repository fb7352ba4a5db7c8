// SPDX-License-Identifier: MIT
// What the keep path does on a volume that is nearly full. It gives up a reserve so that journals
// can still be written, lets scratch really go, and has gc make room before a program runs out.
#ifndef BELAY_ROOM_H
#define BELAY_ROOM_H

#include "backends/trash/keep/keep.h"

#define ROOM_DEFAULT_MIN_FREE ((uint64_t)1 << 30)
// On a small volume, the room to keep free is one part in this many.
#define ROOM_SHARE 10
// Tells `belay trash gc` the device, the bytes wanted on it, and 1 if the volume is full: in
// decimal, with spaces between.
#define ROOM_VARIABLE "BELAY_ROOM"

// The reserve is a file in the home store. Renewing needs plenty of room, and does nothing without.
void room_renew_reserve(const char *root);
// Returns whether the volume was full and the reserve has been given up.
bool room_release_reserve(const char *root);

// Whether the entry is scratch, on a volume so full that keeping it would be in the way. An undo
// keeps it all the same.
bool room_is_wanted(const struct keep *keep, const struct place *place, const struct entry *entry);
// Records such an entry as evicted at once, if there is room even for that. Returns 0.
int room_record_unkept(struct keep *keep, const struct record *record);

// After keeping has failed with errno: returns whether there is now more room to try again with.
// Keeps errno.
bool room_make(struct keep *keep, const struct place *victim);
// After keeping: the next version of a large file will need as much room as the one just kept.
void room_prepare(struct keep *keep, const struct place *victim);
// Before a file is opened to be written: makes room if its volume has none at all.
void room_check(struct keep *keep, const struct place *file);
// Whether the victim may go unkept, now that keeping has failed with errno.
bool room_excuses(const struct keep *keep, const struct place *victim);

#endif
