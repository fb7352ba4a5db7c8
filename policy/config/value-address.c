// SPDX-License-Identifier: MIT
// Where a server is. All of this ends up in URLs and headers, so little is allowed.
#include "policy/config/value.h"

#include "common/text.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 255
#define LONGEST_ADDRESS (LONGEST_NAME + sizeof("https://:65535/"))

#define NO_USER "a user or password does not belong here; use the keys that end in _ref"

bool value_is_name(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("._-", text[length])))
		length++;
	return length > 0 && length <= LONGEST_NAME && !text[length] && *text != '.';
}

static int take(const char *text, char **result)
{
	*result = strdup(text);
	return *result ? 0 : -1;
}

int value_name(const struct line *line, char **name, struct problem *problem)
{
	if (!value_is_name(line->value))
		return value_refuse(line, "write the name alone, in letters, digits, ., _ and -",
				    problem);
	return take(line->value, name);
}

static void add_lower(struct text *text, const char *more)
{
	for (; *more; more++)
		text_add_char(text, (char)tolower((unsigned char)*more));
}

static bool is_host(const char *host)
{
	char digits[INET6_ADDRSTRLEN];
	struct in6_addr address;

	if (*host != '[' || !text_ends_with(host, "]"))
		return value_is_name(host);
	return snprintf(digits, sizeof(digits), "%.*s", (int)strlen(host) - 2, host + 1) <
		       (int)sizeof(digits) &&
	       inet_pton(AF_INET6, digits, &address) == 1;
}

int value_host(const struct line *line, char **host, struct problem *problem)
{
	char buffer[LONGEST_ADDRESS];
	struct text text = TEXT_OVER(buffer);
	bool needs_brackets = *line->value != '[' && strchr(line->value, ':');

	if (strchr(line->value, '@'))
		return value_refuse(line, NO_USER, problem);
	text_add(&text, needs_brackets ? "[" : "");
	add_lower(&text, line->value);
	text_add(&text, needs_brackets ? "]" : "");
	if (!is_host(buffer))
		return value_refuse(
			line,
			"write a host name or an address alone, with no scheme, port or folder",
			problem);
	return take(buffer, host);
}

// Cuts the URL down to what is kept. Returns a complaint, or NULL.
static const char *tidy_endpoint(char *url)
{
	bool secure = text_starts_with(url, "https://");
	uint64_t own_port = secure ? 443 : 80, port = own_port;
	char *host, *end, *colon;

	if (!secure && !text_starts_with(url, "http://"))
		return "not a URL; start it with https://";
	host = strchr(url, '/') + 2;
	end = host + strcspn(host, "/?#");
	if (end[strspn(end, "/")])
		return "nothing may follow the host and port; name the bucket with the bucket key";
	*end = '\0';
	colon = strchr(*host == '[' ? strchrnul(host, ']') : host, ':');
	if (colon) {
		*colon = '\0';
		if (!text_to_number(colon + 1, 10, &port) || port == 0 || port > UINT16_MAX)
			return "what follows the colon is no port; write 1 to 65535";
	}
	if (!is_host(host))
		return "not a host; write it like https://s3.example.com";
	// The Host header goes without the scheme's own port, and a signature must agree with it.
	if (colon && port != own_port)
		*colon = ':';
	return NULL;
}

int value_endpoint(const struct line *line, char **endpoint, struct problem *problem)
{
	char buffer[LONGEST_ADDRESS];
	struct text url = TEXT_OVER(buffer);
	const char *complaint;

	if (strchr(line->value, '@'))
		return value_refuse(line, NO_USER, problem);
	add_lower(&url, line->value);
	complaint =
		url.overflowed ? "too long; write only https://HOST[:PORT]" : tidy_endpoint(buffer);
	return complaint ? value_refuse(line, complaint, problem) : take(buffer, endpoint);
}
