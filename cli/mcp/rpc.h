// SPDX-License-Identifier: MIT
// JSON-RPC on its way out, and what each revision of MCP makes of it.
#ifndef BELAY_MCP_RPC_H
#define BELAY_MCP_RPC_H

#include "policy/client/wire.h"

enum rpc_error {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_NO_SUCH_METHOD = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_INTERNAL_ERROR = -32603,
	RPC_UNSUPPORTED_VERSION = -32022,
};

enum revision {
	REVISION_NONE,
	REVISION_2024_11_05,
	REVISION_2025_03_26, // annotations; the only one with batches
	REVISION_2025_06_18, // titles, structured results, elicitation
	REVISION_2025_11_25, // modes of elicitation; an unknown id is left out, not null
	REVISION_2026_07_28, // no handshake, and no requests from the server
	REVISION_COUNT,
};

#define META_KEY(name) "io.modelcontextprotocol/" name

// Replies that go out as one array, once the last is in.
struct batch;

// Where the answer to one request goes. Exactly one of the functions that take it uses it up.
struct reply {
	cJSON *id; // NULL if it could not be read
	struct batch *batch;
	enum revision revision;
};

// Takes standard output for the protocol alone: whatever else is printed goes to standard error.
int rpc_open(void);
// False once a write has failed.
bool rpc_is_heard(void);

struct batch *rpc_batch_begin(void);
void rpc_batch_end(struct batch *batch);

// `id` is as parsed. Both may be NULL.
struct reply rpc_expect(const cJSON *id, struct batch *batch);
// All take over the JSON that they are given.
void rpc_result(struct reply *reply, cJSON *result);
void rpc_error(struct reply *reply, enum rpc_error code, const char *message, cJSON *data);
void rpc_drop(struct reply *reply);
// A request, or with a NULL id a notification.
void rpc_send(const char *id, const char *method, cJSON *params);

cJSON *rpc_server_info(void);

#endif
