// SPDX-License-Identifier: MIT
// A folder of small JSON notes in belay's data folder, by which the gate and the user's own
// commands talk: requests that wait for approval, and jobs. No guarded program can write there.
#ifndef BELAY_CLIENT_MAILBOX_H
#define BELAY_CLIENT_MAILBOX_H

#include "policy/client/wire.h"

// Makes it if need be. Returns a descriptor to close, on which flock guards a read and a write.
int board_open(const char *data, const char *name);

// An id is lower-case letters and digits. NULL with ENOENT if there is no such note.
cJSON *board_read(int board, const char *id);
// Replaces the note named by its "id", in one step.
int board_write(int board, const cJSON *note);
int board_remove(int board, const char *id);
// An array of all notes, in the order of their "time".
cJSON *board_list(int board);

// Replaces a member, or adds it.
void board_set(cJSON *note, const char *key, cJSON *value);
// Seconds since 1970, as notes have them.
uint64_t board_now(void);

#endif
