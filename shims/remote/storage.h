// SPDX-License-Identifier: MIT
#ifndef BELAY_REMOTE_STORAGE_H
#define BELAY_REMOTE_STORAGE_H

#include "shims/remote/session.h"

// Sends the requests of one command line, and prints what comes of them.
int storage_run(struct session *session, const struct words *words);

#endif
