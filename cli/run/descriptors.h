// SPDX-License-Identifier: MIT
#ifndef BELAY_RUN_DESCRIPTORS_H
#define BELAY_RUN_DESCRIPTORS_H

#include "cli/run/job.h"

#include <stddef.h>

// Moves a descriptor off 0, 1 and 2, which the caller may have left closed. Passes -1 through, and
// closes the descriptor if it fails.
int descriptor_above_stdio(int fd);

// Closes all but `kept`, and opens /dev/null as 0, 1 and 2.
void descriptors_keep_only(const int kept[], size_t count);

// Leaves the session, the descriptors, the directory, the signal mask and the limits of the caller.
void daemonize(const char *name);

// `type` is as for socketpair. Both ends are closed on exec.
int socket_pair_open(struct socket_pair *pair, int type);
// Accepts ends of -1, and keeps errno.
void socket_pair_close(struct socket_pair *pair);

#endif
