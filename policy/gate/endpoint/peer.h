// SPDX-License-Identifier: MIT
// Who is at the other end of a loopback TCP connection, which has no SO_PEERCRED.
#ifndef BELAY_ENDPOINT_PEER_H
#define BELAY_ENDPOINT_PEER_H

#include "backends/trash/keep/journal.h"

#include <netinet/in.h>
#include <sys/types.h>

// The inode of the socket at `peer` that is connected to our `port`; 0 unless it is this user's.
ino_t peer_socket(const struct sockaddr_in *peer, uint16_t port);
// The process that holds that socket, as the one author of all its connections. Its pid is 0 unless
// it is inside the run that has this broker. NULL for a lack of memory.
struct author *peer_get(ino_t socket, const struct settings *settings);
// Accepts NULL.
void peer_put(struct author *author);

#endif
