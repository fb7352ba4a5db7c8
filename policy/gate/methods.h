// SPDX-License-Identifier: MIT
// The table of methods: all that a client can ask of the gate. Each request is checked against it,
// and the MCP server derives its tools from it, so its descriptions are written for a model.
// For the MCP server, METHODS_WITHOUT_HANDLERS leaves out the handlers, and so every backend.
#ifndef BELAY_GATE_METHODS_H
#define BELAY_GATE_METHODS_H

#include "policy/client/signature.h"
#include "policy/gate/request.h"

struct method {
	struct signature signature;
	enum action action;
	// Returns the result, or NULL with request->fault set.
	cJSON *(*run)(struct request *request, enum action action);
};

// NULL past the last, or for an unknown name.
const struct method *method_at(size_t index);
const struct method *method_find(const char *name);
// Finds the request's method, and checks its arguments.
const struct method *method_admit(struct request *request);

// In storage/.
cJSON *method_list(struct request *request, enum action action);
cJSON *method_stat(struct request *request, enum action action);
cJSON *method_check_credentials(struct request *request, enum action action);
cJSON *method_change(struct request *request, enum action action);
cJSON *method_batch(struct request *request, enum action action);
cJSON *method_fetch(struct request *request, enum action action);
cJSON *method_undo(struct request *request, enum action action);

// In ssh/.
cJSON *method_list_roots(struct request *request, enum action action);
cJSON *method_list_directory(struct request *request, enum action action);
cJSON *method_locate(struct request *request, enum action action);
cJSON *method_root_copy(struct request *request, enum action action);
cJSON *method_read_file(struct request *request, enum action action);
cJSON *method_write_file(struct request *request, enum action action);
cJSON *method_stage_artifact(struct request *request, enum action action);

#endif
