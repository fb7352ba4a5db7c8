// SPDX-License-Identifier: MIT
// A remote command's input and output. With the argument `stream` they are the caller's own
// descriptors; otherwise the input is the argument `stdin`, and the output comes back as text.
#ifndef BELAY_SSH_STREAMS_H
#define BELAY_SSH_STREAMS_H

#include "policy/gate/request.h"

struct streams {
	int input, output, errors; // the input is -1 if there is none
	bool are_callers;
};

// Close them whatever the outcome.
int streams_open(struct streams *streams, struct request *request);
// Adds stdout, stderr and truncated to a result, unless the caller has had the bytes already.
void streams_add_text(const struct streams *streams, cJSON *result);
void streams_close(struct streams *streams);

#endif
