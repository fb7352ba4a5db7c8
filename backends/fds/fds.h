// SPDX-License-Identifier: MIT
// The parts of FDS's dialect. backends/http/dialect.h has their contracts.
#ifndef BELAY_FDS_H
#define BELAY_FDS_H

#include "backends/http/dialect.h"

#include <cJSON.h>

#define FDS_HEADER_PREFIX "x-xiaomi-"
#define FDS_SIZE_HEADER "x-xiaomi-meta-content-length"
// FDS need not know the MD5 of an object that came in parts, so belay notes with it what a download
// can be checked against: "SIZE PART_SIZE DIGEST".
#define FDS_PARTS_HEADER "x-xiaomi-meta-belay-parts"

// errors.c
bool fds_judge(struct http_client *client, const struct http_request *request,
	       struct http_reply *reply, struct http_verdict *verdict);

// read.c
int fds_head(struct http_task *task, const char *key, struct http_reply *reply);
void fds_describe(const struct http_reply *reply, struct http_object *object);
int fds_list(struct http_task *task, const struct storage_listing *listing,
	     struct storage_page *page);

// write.c
int fds_remove(struct http_task *task, const char *const keys[], const char *const etags[],
	       size_t count, enum http_removal outcomes[]);
int fds_receipt(struct http_task *task, const struct http_reply *reply, const unsigned char *md5,
		char **etag);
int fds_begin(struct http_task *task, struct http_upload *upload);
int fds_complete(struct http_task *task, const struct http_upload *upload, enum storage_write write,
		 struct http_reply *reply);
int fds_copy(struct http_task *task, const struct storage_entry *from,
	     const struct storage_metadata *metadata, const char *to, enum storage_write write,
	     struct http_reply *reply, char *etag);
int fds_rename(struct storage *storage, const struct storage_call *call, const char *from,
	       const char *to, enum storage_write write);

// json.c: any field of a document may be absent or null.
// NULL for what cJSON would misread: bytes after the end, or a NUL that would cut a name short.
cJSON *fds_parse(const struct http_reply *reply);

// NULL if the field is absent or null.
const cJSON *fds_field(const cJSON *object, const char *name);
// NULL unless it is a string.
const char *fds_string(const cJSON *object, const char *name);
// 0 if absent. False unless it is a whole number, not negative, that a double holds exactly.
bool fds_number(const cJSON *object, const char *name, uint64_t *number);

// galaxy.c: the signature, Galaxy-V2.
int galaxy_sign(const struct http_client *client, const struct http_request *request, time_t now,
		struct storage_metadata *headers);

#endif
