// SPDX-License-Identifier: MIT
// The parts of S3's dialect. backends/http/dialect.h has their contracts.
#ifndef BELAY_S3_H
#define BELAY_S3_H

#include "backends/http/dialect.h"

// errors.c
bool s3_judge(struct http_client *client, const struct http_request *request,
	      struct http_reply *reply, struct http_verdict *verdict);
// What an error's Code and Message come to. Marks `reply` too.
void s3_explain(const char *code, const char *message, struct http_reply *reply,
		struct http_verdict *verdict);

// attributes.c
int s3_add_defaults(const struct storage_call *call, struct storage_metadata *headers);
int s3_read_more(struct http_task *task, const char *key, const struct storage_metadata *headers,
		 struct storage_metadata *metadata);
bool s3_is_versioned(struct storage *storage, const struct storage_call *call);

// read.c
void s3_unquote(char etag[HTTP_ETAG_SIZE], const char *quoted);
int s3_head(struct http_task *task, const char *key, struct http_reply *reply);
void s3_describe(const struct http_reply *reply, struct http_object *object);
bool s3_has_parts(struct http_task *task, const char *key, size_t count);
int s3_list(struct http_task *task, const struct storage_listing *listing,
	    struct storage_page *page);

// remove.c
int s3_remove(struct http_task *task, const char *const keys[], const char *const etags[],
	      size_t count, enum http_removal outcomes[]);

// write.c
int s3_receipt(struct http_task *task, const struct http_reply *reply, const unsigned char *md5,
	       char **etag);
int s3_begin(struct http_task *task, struct http_upload *upload);
int s3_complete(struct http_task *task, const struct http_upload *upload, enum storage_write write,
		struct http_reply *reply);
int s3_copy(struct http_task *task, const struct storage_entry *from,
	    const struct storage_metadata *metadata, const char *to, enum storage_write write,
	    struct http_reply *reply, char *etag);

#endif
