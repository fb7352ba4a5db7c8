// SPDX-License-Identifier: MIT
// Bytes through a Unix stream socket, with a descriptor beside them.
#ifndef BELAY_COMMON_FDPASS_H
#define BELAY_COMMON_FDPASS_H

#include <stddef.h>

// Sends all the bytes, and `fd` unless it is -1. A closed peer is EPIPE, never a signal.
int fdpass_send(int socket, const void *bytes, size_t size, int fd);
// Receives exactly `size` bytes. *fd, unless fd is NULL, is what came with them, or -1.
int fdpass_receive(int socket, void *bytes, size_t size, int *fd);

#endif
