// SPDX-License-Identifier: MIT
// Work on the trash that may outlast the run. It goes on in a process that holds none of the
// caller's descriptors, so nobody has to wait for it.
#ifndef BELAY_RUN_BACKGROUND_H
#define BELAY_RUN_BACKGROUND_H

// Runs the job in such a process, and waits for up to `timeout_ms`, or with -1 for its end.
void background_run(void (*job)(void *context), void *context, int timeout_ms);

#endif
