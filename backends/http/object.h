// SPDX-License-Identifier: MIT
// Looking at one object, and writing one without replacing another.
#ifndef BELAY_HTTP_OBJECT_H
#define BELAY_HTTP_OBJECT_H

#include "backends/http/request.h"

// `metadata` may be NULL.
int http_look(struct http_task *task, const char *key, struct http_object *object,
	      struct storage_metadata *metadata);
// Fails with errno.
int http_describe_entry(struct storage_entry *entry, const char *key,
			const struct http_object *object);
// Fails with CHANGED if the two differ in what both know.
int http_check_version(struct http_task *task, const struct storage_entry *entry,
		       const struct http_object *object);
// Fails with EXISTS if `write` forbids what is there, as far as asking first can tell.
int http_check_vacant(struct http_task *task, const char *key, enum storage_write write);

// As http_send, for a request that must spare any other version than `etag`, which may be NULL.
int http_send_matching(struct http_task *task, struct http_request *request, const char *etag,
		       struct http_reply *reply);
// As http_send, for the request that makes an object appear. With STORAGE_CREATE it is conditional,
// or checked first, or both.
int http_send_write(struct http_task *task, struct http_request *request, enum storage_write write,
		    struct http_reply *reply);
// Whether a write has failed on its condition, perhaps because of an earlier sending of it.
bool http_may_have_landed(const struct http_task *task, const struct http_reply *reply);
// After a write has failed: whether an earlier sending of it, whose reply was lost, had worked.
// `since` is the sys_uptime before the first; `digest` may be empty. Leaves the fault alone.
bool http_has_landed(struct http_task *task, const char *key, uint64_t size, const char *digest,
		     int64_t since);

#endif
