// SPDX-License-Identifier: MIT
// Sends the requests of one command, and prints what comes of them. The changes of one command go
// as a batch, so that they share one approval and one undo.
#ifndef BELAY_REMOTE_STORAGE_H
#define BELAY_REMOTE_STORAGE_H

#include "shims/remote/session.h"

int storage_run(struct session *session, const struct words *words);

// The two halves of that, for a command that is gathered piece by piece: the first sends reads at
// once and adds changes to `batch`, an array. The second sends those, and frees the array.
int storage_gather(struct session *session, const struct words *words, cJSON *batch);
int storage_send(struct session *session, const struct words *words, cJSON *batch);

#endif
