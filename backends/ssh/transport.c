// SPDX-License-Identifier: MIT
#include "backends/ssh/transport.h"

#include "common/sys.h"
#include "common/text.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

// After this long, an address that is silent gives way to the next.
#define ADDRESS_TIMEOUT (3 * NS_PER_SECOND)

// The last two key exchanges are flags, which libssh2 1.11.0 sends only if they are listed.
#define KEY_EXCHANGES                                                                              \
	"curve25519-sha256,curve25519-sha256@libssh.org,ecdh-sha2-nistp256,ecdh-sha2-nistp384,"    \
	"ecdh-sha2-nistp521,diffie-hellman-group-exchange-sha256,diffie-hellman-group16-sha512,"   \
	"diffie-hellman-group18-sha512,diffie-hellman-group14-sha256,ext-info-c,"                  \
	"kex-strict-c-v00@openssh.com"
#define CIPHERS "aes128-ctr,aes256-ctr,aes192-ctr,aes256-gcm@openssh.com,aes128-gcm@openssh.com"
#define MACS                                                                                       \
	"hmac-sha2-256,hmac-sha2-512,hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com"

#if LIBSSH2_VERSION_NUM >= 0x010b01
#define SET_CALLBACK(session, type, function)                                                      \
	libssh2_session_callback_set2(session, type, (libssh2_cb_generic *)(function))
#else
#define SET_CALLBACK(session, type, function)                                                      \
	libssh2_session_callback_set(session, type, (void *)(function))
#endif

// Sends all or fails. After half a packet, libssh2 would refuse every call but the one that began
// it, and a command's streams could not take turns.
static ssize_t send_whole(int socket, const void *bytes, size_t size, int flags, void **context)
{
	struct ssh_client *client = *context;

	for (size_t done = 0; !client->broken;) {
		ssize_t sent =
			send(socket, (const char *)bytes + done, size - done, flags | MSG_NOSIGNAL);

		if (sent >= 0) {
			client->task->last_activity = sys_uptime();
			if ((done += (size_t)sent) == size)
				return (ssize_t)size;
		} else if (errno == EAGAIN || errno == EINTR) {
			ssh_poll(client->task, POLLOUT);
		} else {
			client->broken = true;
		}
	}
	return -EPIPE;
}

static ssize_t receive(int socket, void *bytes, size_t size, int flags, void **context)
{
	struct ssh_client *client = *context;
	ssize_t got = client->broken ? 0 : recv(socket, bytes, size, flags);

	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return -EAGAIN;
	if (got <= 0) {
		client->broken = true;
		return -ECONNRESET;
	}
	// Until a command runs, sshd holds a small packet back while another is unacknowledged, and
	// the kernel would delay that for 40 ms. The option does not last.
	setsockopt(socket, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
	client->heard = true;
	client->task->unproven = false;
	client->task->last_activity = sys_uptime();
	return got;
}

// Keep-alives find a server that has vanished while a command is quiet.
static void tune(int socket)
{
	static const struct {
		int level, name, value;
	} options[] = {
		{ IPPROTO_TCP, TCP_NODELAY, 1 },   { SOL_SOCKET, SO_KEEPALIVE, 1 },
		{ IPPROTO_TCP, TCP_KEEPIDLE, 60 }, { IPPROTO_TCP, TCP_KEEPINTVL, 15 },
		{ IPPROTO_TCP, TCP_KEEPCNT, 8 },
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		setsockopt(socket, options[i].level, options[i].name, &options[i].value,
			   sizeof(options[i].value));
}

// Returns 0 or an errno.
static int connect_to(struct ssh_task *task, const struct addrinfo *address)
{
	struct ssh_client *client = task->client;
	int64_t began = task->last_activity = sys_uptime();

	ssh_hang_up(client);
	client->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (client->socket < 0)
		return errno;
	tune(client->socket);
	while (connect(client->socket, address->ai_addr, address->ai_addrlen) < 0) {
		if (errno != EINPROGRESS && errno != EALREADY)
			return errno;
		ssh_poll(task, POLLOUT);
		if (client->broken || (address->ai_next && sys_uptime() - began > ADDRESS_TIMEOUT))
			return ETIMEDOUT;
	}
	return 0;
}

static int open_socket(struct ssh_task *task)
{
	const struct storage_access *access = task->client->access;
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *addresses;
	char port[16];
	int cause;

	snprintf(port, sizeof(port), "%u", access->port);
	if ((cause = getaddrinfo(access->host, port, &hints, &addresses)))
		return fault_set(task->fault, FAULT_NETWORK,
				 "cannot look up %s: %s; check its host in belay.ini",
				 ssh_name(task), gai_strerror(cause));
	for (const struct addrinfo *next = addresses; next && !task->gave_up; next = next->ai_next)
		if (!(cause = connect_to(task, next)))
			break;
	freeaddrinfo(addresses);
	if (task->gave_up)
		return -1;
	if (cause)
		return fault_set(task->fault, FAULT_NETWORK,
				 "cannot connect to %s: %s; check that it is up, and its host and "
				 "port in belay.ini",
				 ssh_name(task), strerror(cause));
	return 0;
}

static void start_library(void)
{
	libssh2_init(0);
}

// libssh2 would drop the names that it does not know, but 1.10 does so with a memcpy that overlaps.
static int offer(LIBSSH2_SESSION *session, int method, const char *names)
{
	char buffer[sizeof(KEY_EXCHANGES)];
	struct text offered = TEXT_OVER(buffer);
	const char **known = NULL;
	int count = libssh2_session_supported_algs(session, method, &known);

	for (size_t length; *names; names += length + (names[length] == ',')) {
		length = strcspn(names, ",");
		for (int i = 0; i < count; i++)
			if (strlen(known[i]) == length && memcmp(known[i], names, length) == 0) {
				text_add(&offered, offered.length ? "," : "");
				text_add(&offered, known[i]);
				break;
			}
	}
	if (count > 0)
		libssh2_free(session, (void *)known);
	return offered.length ? libssh2_session_method_pref(session, method, buffer) : -1;
}

static int open_session(struct ssh_task *task, const char *host_key_algorithms)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *const offers[] = {
		[LIBSSH2_METHOD_KEX] = (KEY_EXCHANGES),
		[LIBSSH2_METHOD_HOSTKEY] = host_key_algorithms,
		[LIBSSH2_METHOD_CRYPT_CS] = CIPHERS,
		[LIBSSH2_METHOD_CRYPT_SC] = CIPHERS,
		[LIBSSH2_METHOD_MAC_CS] = MACS,
		[LIBSSH2_METHOD_MAC_SC] = MACS,
	};
	LIBSSH2_SESSION *session;

	pthread_once(&once, start_library);
	session = task->client->session = libssh2_session_init_ex(NULL, NULL, NULL, task->client);
	if (!session)
		return fault_set(task->fault, FAULT_IO_ERROR, "cannot connect: out of memory");
	libssh2_session_set_blocking(session, 0);
	SET_CALLBACK(session, LIBSSH2_CALLBACK_SEND, send_whole);
	SET_CALLBACK(session, LIBSSH2_CALLBACK_RECV, receive);
	for (int method = 0; method < (int)COUNT_OF(offers); method++)
		if (offer(session, method, offers[method]) < 0) {
			fault_set(task->fault, FAULT_IO_ERROR,
				  "this libssh2 has none of %s; use one built with OpenSSL",
				  offers[method]);
			return SSH_NOTHING_IN_COMMON;
		}
	return 0;
}

int ssh_dial(struct ssh_task *task, const char *host_key_algorithms)
{
	struct ssh_client *client = task->client;
	ssize_t result;

	task->unproven = task->gave_up = false;
	if (open_socket(task) < 0)
		return -1;
	if ((result = open_session(task, host_key_algorithms)))
		return (int)result;
	result = SSH_AWAIT(task, libssh2_session_handshake(client->session, client->socket));
	if (result == 0)
		return 0;
	if (task->gave_up)
		return -1;
	if (result != LIBSSH2_ERROR_KEX_FAILURE)
		return fault_set(task->fault, FAULT_NETWORK,
				 "%s broke off the SSH handshake; try again, and check its port in "
				 "belay.ini",
				 ssh_name(task));
	fault_set(
		task->fault, FAULT_REMOTE_ERROR,
		"%s and libssh2 %s have no safe algorithms in common; the server needs an ed25519 "
		"or ECDSA host key, aes-ctr and hmac-sha2%s",
		ssh_name(task), libssh2_version(0),
		ssh_has_rsa_sha2() ? "" : ", or belay needs libssh2 1.11");
	return SSH_NOTHING_IN_COMMON;
}
