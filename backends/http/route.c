// SPDX-License-Identifier: MIT
#include "backends/http/route.h"

#include "backends/tls.h"

#include <pthread.h>
#include <stdlib.h>

// One cache of addresses for all handles, or each of a transfer's would wait for a lookup.
static CURLSH *addresses;
static pthread_mutex_t locks[CURL_LOCK_DATA_LAST];

static void lock(CURL *easy, curl_lock_data data, curl_lock_access access, void *context)
{
	(void)easy, (void)access, (void)context;
	pthread_mutex_lock(&locks[data]);
}

static void unlock(CURL *easy, curl_lock_data data, void *context)
{
	(void)easy, (void)context;
	pthread_mutex_unlock(&locks[data]);
}

static void share_addresses(void)
{
	for (size_t i = 0; i < CURL_LOCK_DATA_LAST; i++)
		pthread_mutex_init(&locks[i], NULL);
	addresses = curl_share_init();
	curl_share_setopt(addresses, CURLSHOPT_LOCKFUNC, lock);
	curl_share_setopt(addresses, CURLSHOPT_UNLOCKFUNC, unlock);
	curl_share_setopt(addresses, CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS);
}

static curl_socket_t open_socket(void *spares, curlsocktype purpose, struct curl_sockaddr *server)
{
	int fd = spares_take(spares, &server->addr, server->addrlen);

	(void)purpose;
	return fd >= 0 ? fd
		       : socket(server->family, server->socktype | SOCK_CLOEXEC, server->protocol);
}

static int check_if_spare(void *context, curl_socket_t fd, curlsocktype purpose)
{
	struct sockaddr_storage peer;

	(void)context, (void)purpose;
	return getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){ sizeof(peer) }) == 0
		       ? CURL_SOCKOPT_ALREADY_CONNECTED
		       : CURL_SOCKOPT_OK;
}

CURLcode http_route(CURL *easy, const struct http_client *client, const char *url)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	// libcurl reads every proxy variable but this one, which other storage clients honour.
	const char *proxy = client->secure || getenv("http_proxy") ? NULL : getenv("HTTP_PROXY");
	CURLcode code = curl_easy_setopt(easy, CURLOPT_URL, url);

	if (!code && proxy && proxy[0])
		code = curl_easy_setopt(easy, CURLOPT_PROXY, proxy);
	if (!code)
		code = tls_set_up(easy, client->access, client->secure);
	pthread_once(&once, share_addresses);
	curl_easy_setopt(easy, CURLOPT_SHARE, addresses);
	if (client->access->findings) {
		curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
		curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, &client->access->findings->spares);
		curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, check_if_spare);
	}
	curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	return code;
}
