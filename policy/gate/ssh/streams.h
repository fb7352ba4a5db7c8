// SPDX-License-Identifier: MIT
// Where a remote command's input comes from, and where its output goes.
//
// With the argument `stream`, the caller lends its own descriptors, and a file or a pipe gets every
// byte. A terminal gets max_output at most. A tool's result gets a head and a tail, and the caller
// of a background command gets nothing. In those three cases the job's log has it all.
#ifndef BELAY_SSH_STREAMS_H
#define BELAY_SSH_STREAMS_H

#include "policy/client/job-log.h"
#include "policy/gate/request.h"

#define EXCERPT_SIZE ((size_t)32 << 10)

// The first and the last bytes of a stream.
struct excerpt {
	uint64_t size; // of the whole
	char head[EXCERPT_SIZE], tail[EXCERPT_SIZE];
};

struct streams {
	struct request *request;
	uint64_t max_output;
	bool are_callers;
	// For the backend. Each is -1 if there is none, or if streams_take deals with it.
	int input, outputs[2];
	int terminals[2];
	struct excerpt excerpts[2]; // of the output and the errors
	struct excerpt on_terminal;
	struct job_log log;
};

// NULL on failure, with request->fault set.
struct streams *streams_open(struct request *request, uint64_t max_output);
// Once the request has a job.
int streams_begin_log(struct streams *streams);
void streams_take(struct streams *streams, bool is_errors, const char *bytes, size_t size);
// Whether the end of the output holds these bytes.
bool streams_saw(const struct streams *streams, const char *bytes);
// Adds stdout, stderr and truncated to a tool's result.
void streams_add_text(const struct streams *streams, cJSON *result);
// Gives a terminal the tail that it is owed, and frees all. Accepts NULL.
void streams_close(struct streams *streams);

#endif
