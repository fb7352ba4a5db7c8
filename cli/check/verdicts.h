// SPDX-License-Identifier: MIT
// The verdicts on one command line: a line each, or an array of JSON.
#ifndef BELAY_CHECK_VERDICTS_H
#define BELAY_CHECK_VERDICTS_H

#include "cli/commands/command.h"
#include "cli/output/json.h"
#include "policy/rules/rules.h"

struct verdicts {
	const struct config *config;
	cJSON *all; // NULL unless the output is JSON
	enum status status;
};

struct verdicts verdicts_begin(const struct context *context, const struct options *options);
// A refusal if the fault has a code. `subject` is what the line calls the request, and is safe for
// a terminal. Returns the verdict's JSON for the caller to add to, or NULL.
cJSON *verdicts_give(struct verdicts *verdicts, const char *action, const char *subject,
		     const struct ruling *ruling, const struct fault *fault);
enum status verdicts_end(struct verdicts *verdicts);

#endif
