// SPDX-License-Identifier: MIT
// The table of operations. What is not in it cannot be asked for, through any door. The gate checks
// each request against it, and the MCP server draws its tools from it, so its words are written
// for a model to read.
//
// operations.c is compiled twice: for the gate, and with METHODS_WITHOUT_HANDLERS, which leaves out
// the functions and with them every backend.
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
// Finds the request's operation, and checks its arguments.
const struct method *method_admit(struct request *request);

// In reads.c, change.c and undo.c.
cJSON *method_list(struct request *request, enum action action);
cJSON *method_stat(struct request *request, enum action action);
cJSON *method_check_credentials(struct request *request, enum action action);
cJSON *method_change(struct request *request, enum action action);
cJSON *method_undo(struct request *request, enum action action);

// In root-list.c, root-read.c, root-write.c and artifact.c.
cJSON *method_list_roots(struct request *request, enum action action);
cJSON *method_list_directory(struct request *request, enum action action);
cJSON *method_locate(struct request *request, enum action action);
cJSON *method_read_file(struct request *request, enum action action);
cJSON *method_write_file(struct request *request, enum action action);
cJSON *method_stage_artifact(struct request *request, enum action action);

#endif
