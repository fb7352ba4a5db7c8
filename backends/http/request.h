// SPDX-License-Identifier: MIT
// Signs a request, sends it, turns a bad reply into a fault, and tries again if that may help.
#ifndef BELAY_HTTP_REQUEST_H
#define BELAY_HTTP_REQUEST_H

#include "backends/http/dialect.h"

// `reply` starts zeroed or used, and is the caller's to clear whatever the result.
int http_send(struct http_task *task, const struct http_request *request, struct http_reply *reply);

// The two halves of that, for a request that differs from one attempt to the next.
int http_attempt(struct http_task *task, const struct http_request *request,
		 struct http_reply *reply);
// After a failed attempt: waits and returns true if another is due.
bool http_back_off(struct http_task *task, struct retry_count *retries,
		   const struct http_reply *reply);

// Sets the fault for something that a server said with that status. Returns -1.
int http_fail_verdict(struct http_task *task, long status, const struct http_verdict *verdict);

// The path of the request's URL, encoded.
void http_add_path(struct text *text, const struct http_client *client, const char *key);
void http_add_url(struct text *text, const struct http_client *client,
		  const struct http_request *request);

#endif
