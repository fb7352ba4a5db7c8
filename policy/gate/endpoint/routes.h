// SPDX-License-Identifier: MIT
// The S3 operations that the endpoint serves, with the parameters and headers that each may have.
// Whatever is not listed is refused: it could change something that belay cannot put back.
#ifndef BELAY_ENDPOINT_ROUTES_H
#define BELAY_ENDPOINT_ROUTES_H

#include "policy/gate/endpoint/head.h"

enum s3_operation {
	S3_LIST_BUCKETS,
	S3_HEAD_BUCKET,
	S3_GET_BUCKET_LOCATION,
	S3_LIST_OBJECTS_V2,
	S3_LIST_MULTIPART_UPLOADS,
	S3_LIST_OBJECTS,
	S3_DELETE_OBJECTS,
	S3_HEAD_OBJECT,
	S3_GET_OBJECT_TAGGING,
	S3_LIST_PARTS,
	S3_GET_OBJECT,
	S3_PUT_OBJECT_TAGGING,
	S3_UPLOAD_PART_COPY,
	S3_UPLOAD_PART,
	S3_COPY_OBJECT,
	S3_PUT_OBJECT,
	S3_CREATE_MULTIPART_UPLOAD,
	S3_COMPLETE_MULTIPART_UPLOAD,
	S3_DELETE_OBJECT_TAGGING,
	S3_ABORT_MULTIPART_UPLOAD,
	S3_DELETE_OBJECT,
	S3_OPERATION_COUNT,
};

int route_find(const struct head *head, enum s3_operation *operation, struct refusal *refusal);
// "s3:PutObject" and so on, for the audit log.
const char *route_name(enum s3_operation operation);
// Whether a request's header goes on to the store.
bool route_forwards(enum s3_operation operation, const char *header);

#endif
