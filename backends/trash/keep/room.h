// SPDX-License-Identifier: MIT
// What the keep path does on a volume that is nearly full. It gives up a reserve so that journals
// can still be written, lets scratch really go, and has gc make room before a program runs out.
#ifndef BELAY_ROOM_H
#define BELAY_ROOM_H

#include "backends/trash/keep/keep.h"

#define ROOM_DEFAULT_MIN_FREE ((uint64_t)1 << 30)
// On a small volume, the room to keep free is one part in this many.
#define ROOM_SHARE 10
// A program that writes less than this is not worth a look at its volume.
#define ROOM_SHORTEST_STRIDE ((uint64_t)32 * 1024)
// Tells `belay trash gc` the device, the bytes wanted on it, and the pressure: in decimal,
// with spaces between.
#define ROOM_VARIABLE "BELAY_ROOM"

// How far a lack of room lets gc go into the grace period.
enum gc_pressure {
	PRESSURE_LOW,    // repeated and middle versions
	PRESSURE_NEEDED, // also superseded and interim ones
	PRESSURE_URGENT, // anything large, since a program is about to fill the volume
};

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
// Whether a copy of the file fits into the store. To find out by trying would fill the volume under
// other programs. Returns false with ENOSPC.
bool room_fits_copy(int store, const struct place *file);
// Bracket a large copy, so that the room it takes is not put down to a program that will take more.
// The second takes the result of the first, and keeps errno.
int room_begin_copy(const char *root);
void room_end_copy(int notice);
// Whether any process is making such a copy, or has ended one since the last call with this *stamp.
bool room_was_copied_into(const char *root, int64_t *stamp);

// Before `bytes` are written to the open file, at `offset` or else (-1) where it stands: returns
// the room to ask for with room_demand, or 0 if they fit. Sets *next to how much may be written
// before it is worth looking again.
uint64_t room_shortage(int fd, int64_t offset, uint64_t bytes, uint64_t *next);
// Waits for gc to make that room on the file's volume. Returns whether it made any.
bool room_demand(struct author *author, int fd, uint64_t bytes);
// Whether the victim may go unkept, now that keeping has failed with errno.
bool room_excuses(const struct keep *keep, const struct place *victim);

#endif
