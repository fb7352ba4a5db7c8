// SPDX-License-Identifier: MIT
// A directory of small JSON notes in belay's data directory, by which the gate and the user's own
// commands talk: requests that wait for approval, and jobs. No guarded program can write there.
#ifndef BELAY_CLIENT_MAILBOX_H
#define BELAY_CLIENT_MAILBOX_H

#include "policy/client/wire.h"

// Makes it if need be. Returns a descriptor to close, on which flock guards a read and a write.
int mailbox_open(const char *data, const char *name);

// An id is lower-case letters and digits. NULL with ENOENT if there is no such note.
cJSON *mailbox_read(int mailbox, const char *id);
// Replaces the note named by its "id", in one step.
int mailbox_write(int mailbox, const cJSON *note);
int mailbox_remove(int mailbox, const char *id);
// An array of all notes, in the order of their "time".
cJSON *mailbox_list(int mailbox);

// Replaces a member, or adds it.
void mailbox_set(cJSON *note, const char *key, cJSON *value);
// Seconds since 1970, as notes have them.
uint64_t mailbox_now(void);

#endif
