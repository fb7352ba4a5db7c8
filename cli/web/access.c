// SPDX-License-Identifier: MIT
#include "cli/web/access.h"

#include "common/text.h"

#include <strings.h>
#include <unistd.h>

#define HTTP_PORT 80
#define SCHEME "http://"
#define BEARER "Bearer "

int access_make_token(struct access *access)
{
	unsigned char bytes[TOKEN_LENGTH / 2];

	if (getentropy(bytes, sizeof(bytes)) < 0)
		return -1;
	text_hex(access->token, bytes, sizeof(bytes));
	return 0;
}

static bool is_host(const char *host, const char *name, uint16_t port)
{
	char authority[32];

	snprintf(authority, sizeof(authority), "%s:%u", name, port);
	return strcasecmp(host, authority) == 0 ||
	       (port == HTTP_PORT && strcasecmp(host, name) == 0);
}

bool access_allows_host(const struct access *access, const char *host)
{
	return host && (is_host(host, "127.0.0.1", access->port) ||
			is_host(host, "localhost", access->port));
}

bool access_allows_origin(const char *origin, const char *host)
{
	return !origin ||
	       (text_starts_with(origin, SCHEME) && strcasecmp(origin + strlen(SCHEME), host) == 0);
}

bool access_allows_bearer(const struct access *access, const char *authorization)
{
	// Volatile, so that the compiler cannot stop at the first difference.
	volatile unsigned difference = 0;

	if (!authorization || strlen(authorization) != strlen(BEARER) + TOKEN_LENGTH ||
	    strncasecmp(authorization, BEARER, strlen(BEARER)) != 0)
		return false;
	for (size_t i = 0; i < TOKEN_LENGTH; i++)
		difference |= (unsigned char)(authorization[strlen(BEARER) + i] ^ access->token[i]);
	return difference == 0;
}
