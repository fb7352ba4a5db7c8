// SPDX-License-Identifier: MIT
// TCP connections to one server, opened ahead of the handles that will want them. Any thread may
// call these. A failure only means that a handle connects for itself.
#ifndef BELAY_SPARES_H
#define BELAY_SPARES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

// They are opened before the number of files is known, so a small transfer wastes most of them.
#define MOST_SPARES 64

// Zeroed, it has none.
struct spares {
	struct sockaddr_storage address;
	int64_t since; // of sys_uptime
	int sockets[MOST_SPARES];
	size_t opened, taken;
};

// Begins a few more, without waiting. False if there is no point in calling again.
bool spares_open(struct spares *spares, const char *ip, int port);
// A socket that is connected to `address`, or -1.
int spares_take(struct spares *spares, const struct sockaddr *address, socklen_t size);
void spares_close(struct spares *spares);

#endif
