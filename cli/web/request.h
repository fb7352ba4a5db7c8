// SPDX-License-Identifier: MIT
// One call of the API: its arguments, and its failure. The arguments are strings with names,
// whether they came in the query of a GET or in the JSON object of a POST.
#ifndef BELAY_WEB_REQUEST_H
#define BELAY_WEB_REQUEST_H

#include "cli/arguments.h"
#include "cli/output/json.h"
#include "cli/web/service.h"

// Room for a `ref` that holds the longest path.
#define REQUEST_LIMIT ((size_t)512 * 1024)
#define MOST_ARGUMENTS 10

struct api_request {
	struct service *service;
	const char *const *takes; // the names that it may have, up to a NULL
	char *values[MOST_ARGUMENTS];
	struct fault fault; // its code is 0 unless the request has failed
};

void request_clear(struct api_request *request);

// Those that return bool fail the request when they return false.
bool request_add(struct api_request *request, const char *name, const char *value);
// `body` has a NUL after its `length` bytes.
bool request_add_json(struct api_request *request, const char *body, size_t length);

// NULL if it was not given.
const char *request_text(const struct api_request *request, const char *name);
// These leave the result as it is if the argument was not given.
bool request_number(struct api_request *request, const char *name, size_t *number);
bool request_switch(struct api_request *request, const char *name, bool *on);
// The id of an operation or a run, or "0".
bool request_id(struct api_request *request, const char *name, uint64_t *id);
// The argument "limit", or its default.
bool request_limit(struct api_request *request, size_t *limit);

// As report and report_errno, but for the reply. The first failure stands. Both return NULL.
PRINTF_LIKE(3)
cJSON *request_fail(struct api_request *request, enum fault_code code, const char *format, ...);
cJSON *request_fail_errno(struct api_request *request, int cause, const char *action,
			  const char *path);

// The failure as a reply, and its HTTP status.
cJSON *request_error(const struct api_request *request);
unsigned request_status(const struct api_request *request);

#endif
