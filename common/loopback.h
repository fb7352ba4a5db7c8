// SPDX-License-Identifier: MIT
// A TCP socket that only this machine can reach.
#ifndef BELAY_LOOPBACK_H
#define BELAY_LOOPBACK_H

#include <stdint.h>

// Listens on 127.0.0.1, without blocking. A *port of 0 is set to the free one that it got.
int loopback_listen(uint16_t *port);

#endif
