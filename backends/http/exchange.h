// SPDX-License-Identifier: MIT
// One request over libcurl: no signing, no judging, no retries and no redirects.
#ifndef BELAY_HTTP_EXCHANGE_H
#define BELAY_HTTP_EXCHANGE_H

#include "backends/http/client.h"
#include "backends/http/message.h"

// Succeeds if a reply came, of whatever status. Adds the bytes sent from a file to
// task->retry.moved, and takes them back unless the status is one of success.
int http_exchange(struct http_task *task, const struct http_request *request, const char *url,
		  const struct storage_metadata *headers, struct http_reply *reply);

#endif
