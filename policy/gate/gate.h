// SPDX-License-Identifier: MIT
// The one gate that every remote request passes:
//
//   request -> rules -> approval -> keep -> backend -> audit log
//
// The policy and the credentials are read afresh for each.
#ifndef BELAY_GATE_GATE_H
#define BELAY_GATE_GATE_H

#include "backends/trash/keep/settings.h"

struct gate {
	const struct settings *settings;
	char *const *environment; // where credentials are looked up first
	const char *project;      // the directory whose .env is searched, or NULL
	bool serves_user;         // its client is outside any run, so its word is the user's
};

// Serves one client until it hangs up. Any number of threads may, each with its own socket.
void gate_serve(const struct gate *gate, int socket);

// For another door: loads request->config, which the caller frees, calls `run` unless the request
// has a fault by then, and writes the audit line. Returns what `run` did, or -1.
struct request;
int gate_pass(struct request *request, int (*run)(struct request *request, void *context),
	      void *context);

#endif
