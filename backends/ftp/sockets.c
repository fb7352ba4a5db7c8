// SPDX-License-Identifier: MIT
#include "backends/ftp/transport.h"

#include "common/sys.h"

#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define TICKET_WAIT (NS_PER_SECOND / 2)

// A server may insist that each data connection resume a TLS session, and under TLS 1.3 each uses
// one up. The ticket for the next comes after the handshake. libcurl reads it when it closes the
// connection, but only if it has come by then, and a short upload is over sooner.
void ftp_end_of_upload(struct ftp_exchange *exchange)
{
	struct ftp_client *client = exchange->task->client;
	int64_t until = sys_uptime() + TICKET_WAIT;

	while (client->needs_tickets && ftp_should_continue(exchange) &&
	       poll(&(struct pollfd){ exchange->data, POLLIN, 0 }, 1, RETRY_TICK_MS) == 0)
		client->needs_tickets = sys_uptime() < until;
}

static curl_socket_t on_open(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
	struct ftp_exchange *exchange = ((struct ftp_client *)context)->exchange;

	(void)purpose;
	exchange->data =
		socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
	return exchange->data;
}

// A socket that is closed with bytes unread resets its connection, and the server loses what it has
// not yet taken. Under TLS 1.3 such bytes always come: session tickets. So let the server go first.
static void await_hang_up(struct ftp_exchange *exchange, curl_socket_t fd)
{
	char ignored[4096];
	int unsent = 0, before = 0;

	shutdown(fd, SHUT_WR);
	while (ftp_should_continue(exchange)) {
		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, RETRY_TICK_MS) > 0 &&
		    recv(fd, ignored, sizeof(ignored), MSG_DONTWAIT) <= 0)
			return;
		if (ioctl(fd, SIOCOUTQ, &unsent) == 0 && unsent != before)
			exchange->last_active = sys_uptime();
		before = unsent;
	}
}

static int on_close(void *context, curl_socket_t fd)
{
	struct ftp_client *client = context;

	if (fd == client->control)
		client->control = CURL_SOCKET_BAD;
	else if (client->exchange && client->exchange->sent_all && fd == client->exchange->data)
		await_hang_up(client->exchange, fd);
	return close(fd);
}

void ftp_watch_sockets(struct ftp_client *client)
{
	curl_easy_setopt(client->easy, CURLOPT_OPENSOCKETFUNCTION, on_open);
	curl_easy_setopt(client->easy, CURLOPT_OPENSOCKETDATA, client);
	curl_easy_setopt(client->easy, CURLOPT_CLOSESOCKETFUNCTION, on_close);
	curl_easy_setopt(client->easy, CURLOPT_CLOSESOCKETDATA, client);
}
