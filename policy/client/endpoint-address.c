// SPDX-License-Identifier: MIT
// The variable holds PORT:KEY:SECRET.
#include "policy/client/endpoint-address.h"

#include "backends/trash/keep/record.h"
#include "common/loopback.h"
#include "common/sys.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KEY_BYTES 8
#define SECRET_BYTES 20

int endpoint_address_create(void)
{
	char key[2 * KEY_BYTES + 1], secret[2 * SECRET_BYTES + 1], value[96];
	unsigned char random[KEY_BYTES + SECRET_BYTES];
	uint16_t port = 0;
	int fd = getentropy(random, sizeof(random)) < 0 ? -1 : loopback_listen(&port);

	if (fd < 0)
		return -1;
	snprintf(value, sizeof(value), "%u:BELAY%s:%s", port, text_hex(key, random, KEY_BYTES),
		 text_hex(secret, random + KEY_BYTES, SECRET_BYTES));
	if (setenv(ENDPOINT_VARIABLE, value, 1) == 0)
		return fd;
	sys_close(fd);
	return -1;
}

bool endpoint_address_parse(struct endpoint_address *address, const char *value)
{
	char digits[8];
	uint64_t port;

	if (!value ||
	    sscanf(value, "%5[0-9]:%23[A-Za-z0-9]:%47[0-9a-f]", digits, address->key,
		   address->secret) != 3 ||
	    !text_to_number(digits, 10, &port) || port > UINT16_MAX)
		return false;
	address->port = (uint16_t)port;
	snprintf(address->url, sizeof(address->url), "http://127.0.0.1:%u", address->port);
	return true;
}

char *endpoint_file_path(char *path, const struct settings *settings, enum endpoint_file file)
{
	char id[ID_SIZE];

	snprintf(path, PATH_MAX, "%s/endpoint-%s.%s", settings->data,
		 id_format(id, settings->broker), file == ENDPOINT_AWS_FILE ? "aws" : "rclone");
	return path;
}

void endpoint_remove_files(const struct settings *settings)
{
	char path[PATH_MAX];

	for (enum endpoint_file file = 0; file < ENDPOINT_FILE_COUNT; file++)
		sys_unlink(AT_FDCWD, endpoint_file_path(path, settings, file), 0);
}

int endpoint_use_keys(const struct endpoint_address *address, const struct settings *settings)
{
	char path[PATH_MAX];

	unsetenv("AWS_DEFAULT_PROFILE");
	unsetenv("AWS_PROFILE");
	unsetenv("AWS_SECURITY_TOKEN");
	unsetenv("AWS_SESSION_TOKEN");
	endpoint_file_path(path, settings, ENDPOINT_AWS_FILE);
	// aws keeps its telemetry session beside cached keys, in a directory that a run hides.
	return setenv("AWS_CLI_SESSION_ID_DISABLED", "true", 1) |
	       setenv("AWS_ACCESS_KEY_ID", address->key, 1) |
	       setenv("AWS_SECRET_ACCESS_KEY", address->secret, 1) |
	       setenv("AWS_SHARED_CREDENTIALS_FILE", path, 1) |
	       setenv("AWS_CONFIG_FILE", "/dev/null", 1);
}
