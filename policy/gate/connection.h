// SPDX-License-Identifier: MIT
// A configured server with its current credentials, and a pool of open backend handles. All may be
// called from any thread.
#ifndef BELAY_CONNECTION_H
#define BELAY_CONNECTION_H

#include "policy/gate/request.h"

struct connection;

// Looks the credentials up, and connects to nothing. Requests share a connection for as long as
// its settings and credentials stay the same.
struct connection *connection_get(struct request *request, const struct config_storage *section);
// The same for an SSH host, with its files starting at `root`, which is NULL for commands alone.
// A lease's `storage` and `call` are what the functions of backends/ssh/ssh.h take.
struct connection *connection_get_ssh(struct request *request, const struct config_host *host,
				      const struct config_root *root);
void connection_put(struct connection *connection);

const struct storage_backend *connection_backend(const struct config_storage *section);
// Whether two sections are sure to reach the same files.
bool connection_is_same(const struct connection *a, const struct connection *b);
struct storage_findings *connection_findings(struct connection *connection);
// Whether it has so many idle handles that spare connections would be of no use.
bool connection_is_warm(const struct connection *connection);

// Tries to have `wanted` handles logged in at once, up to MOST_LOGINS. Returns how many are, or 1.
size_t connection_log_in(struct connection *connection, struct request *request, size_t wanted);

// One thread's use of a connection.
struct lease {
	struct connection *connection;
	const struct storage_backend *backend;
	struct storage *storage;
	struct storage_call call;
};

enum lease_use {
	LEASE_TO_LOOK,
	LEASE_TO_TRANSFER
}; // only a transfer's bytes count as progress

int lease_begin(struct lease *lease, struct request *request, struct connection *connection,
		enum lease_use use, struct fault *fault);
// Returns `result`. Masks any credential in the fault, in case the server has echoed one.
int lease_end(struct lease *lease, int result);

// Calls a function of the backend with a lease.
#define LEASED(lease, function, ...)                                                               \
	(lease)->backend->function((lease)->storage, &(lease)->call, __VA_ARGS__)

#endif
