// SPDX-License-Identifier: MIT
// Where a run's S3 endpoint listens, and its throw-away keys. `belay run` makes them, and the gate,
// the aws shim and nested runs read them from one variable.
#ifndef BELAY_CLIENT_ENDPOINT_ADDRESS_H
#define BELAY_CLIENT_ENDPOINT_ADDRESS_H

#include "backends/trash/keep/settings.h"

#define ENDPOINT_DEFAULT_REGION "us-east-1"
#define ENDPOINT_VARIABLE "BELAY_S3_ENDPOINT"
// The gate inherits the listening socket as this descriptor.
#define ENDPOINT_LISTENER 4

struct endpoint_address {
	uint16_t port;
	char url[32];
	char key[24];
	char secret[48];
};

// Listens on a free port of 127.0.0.1, makes new keys, and sets the variable. Returns the socket.
int endpoint_address_create(void);
// False if `value`, which may be NULL, is not the variable's.
bool endpoint_address_parse(struct endpoint_address *address, const char *value);

// The clients' configuration files, which last as long as the run's broker.
enum endpoint_file {
	ENDPOINT_AWS_FILE,
	ENDPOINT_RCLONE_FILE,
	ENDPOINT_FILE_COUNT,
};

// Returns `path`, which has room for PATH_MAX bytes.
char *endpoint_file_path(char *path, const struct settings *settings, enum endpoint_file file);
void endpoint_remove_files(const struct settings *settings);

// Sets this process's AWS_ variables to the throw-away keys, and to no others.
int endpoint_use_keys(const struct endpoint_address *address, const struct settings *settings);

#endif
