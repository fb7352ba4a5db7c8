// SPDX-License-Identifier: MIT
#include "backends/spares.h"

#include "common/sys.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// A server's queue of new connections may be short.
#define AT_A_TIME 32
// Servers hang up on a silent connection, and routers forget it.
#define LIFE (5 * NS_PER_SECOND)
// For one that is still on its way.
#define PATIENCE_MS 100

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void close_all(struct spares *spares)
{
	while (spares->taken < spares->opened)
		sys_close(spares->sockets[spares->taken++]);
	spares->opened = spares->taken = 0;
}

static void expire(struct spares *spares)
{
	if (sys_uptime() - spares->since > LIFE)
		close_all(spares);
}

static bool is_for(const struct spares *spares, const struct sockaddr *address, socklen_t size)
{
	return size <= sizeof(spares->address) && memcmp(&spares->address, address, size) == 0;
}

static bool open_one(struct spares *spares, const struct addrinfo *server)
{
	int fd = socket(server->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 ||
	    (connect(fd, server->ai_addr, server->ai_addrlen) < 0 && errno != EINPROGRESS)) {
		sys_close(fd);
		return false;
	}
	spares->sockets[spares->opened++] = fd;
	return true;
}

bool spares_open(struct spares *spares, const char *ip, int port)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	struct addrinfo *server;
	char service[12];
	bool more = true;

	snprintf(service, sizeof(service), "%d", port);
	if (getaddrinfo(ip, service, &hints, &server) != 0)
		return false;
	pthread_mutex_lock(&lock);
	expire(spares);
	if (spares->opened == 0) {
		memcpy(&spares->address, server->ai_addr, server->ai_addrlen);
		spares->since = sys_uptime();
	}
	for (size_t i = 0; more && i < AT_A_TIME; i++)
		more = spares->opened < MOST_SPARES &&
		       is_for(spares, server->ai_addr, server->ai_addrlen) &&
		       open_one(spares, server);
	pthread_mutex_unlock(&lock);
	freeaddrinfo(server);
	return more;
}

int spares_take(struct spares *spares, const struct sockaddr *address, socklen_t size)
{
	struct pollfd spare = { -1, POLLIN | POLLOUT, 0 };

	pthread_mutex_lock(&lock);
	expire(spares);
	if (spares->taken < spares->opened && is_for(spares, address, size))
		spare.fd = spares->sockets[spares->taken++];
	pthread_mutex_unlock(&lock);
	// Anything to read is the server's refusal.
	if (spare.fd < 0 || (poll(&spare, 1, PATIENCE_MS) > 0 && spare.revents == POLLOUT))
		return spare.fd;
	sys_close(spare.fd);
	return -1;
}

void spares_close(struct spares *spares)
{
	pthread_mutex_lock(&lock);
	close_all(spares);
	pthread_mutex_unlock(&lock);
}
