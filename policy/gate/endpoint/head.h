// SPDX-License-Identifier: MIT
// The request line and headers of an S3 request, parsed, and the S3 errors that refuse one.
#ifndef BELAY_ENDPOINT_HEAD_H
#define BELAY_ENDPOINT_HEAD_H

#include "backends/http/message.h"

#define HEAD_MOST_BYTES 16384
#define HEAD_MOST_HEADERS 128
#define HEAD_LONGEST_KEY 1024

enum s3_error {
	S3_ACCESS_DENIED,
	S3_BAD_DIGEST,
	S3_BAD_KEY,
	S3_BAD_PAYLOAD_HASH,
	S3_BAD_SIGNATURE,
	S3_HEADERS_TOO_LARGE,
	S3_INCOMPLETE_BODY,
	S3_INTERNAL_ERROR,
	S3_INVALID_REQUEST,
	S3_MALFORMED_XML,
	S3_MISSING_LENGTH,
	S3_NO_SUCH_KEY,
	S3_PRECONDITION_FAILED,
	S3_SKEWED,
	S3_TOO_LARGE,
	S3_UNAVAILABLE,
};

// What the client is told of a failure. The message is the fault's.
struct refusal {
	struct fault *fault;
	unsigned status; // 0 until there is an S3 error
	char code[64];
};

// Sets the error and the fault. Returns -1.
PRINTF_LIKE(3) int refuse(struct refusal *refusal, enum s3_error error, const char *format, ...);
// Gives a fault that has no S3 error yet the nearest one. Clients retry only a 5xx.
void refusal_complete(struct refusal *refusal);

struct object_name {
	char *bucket; // decoded, as is the key; either may be empty
	char *key;
};

struct head {
	const char *method;
	char *path; // as it was sent
	struct object_name name;
	struct storage_metadata query; // decoded, in order of name, each name once
	struct storage_metadata headers;
	size_t bytes;
};

// Start with a zeroed head. `target` is "/BUCKET/KEY?QUERY".
int head_parse_target(struct head *head, const char *target, struct refusal *refusal);
int head_add_header(struct head *head, const char *name, const char *value,
		    struct refusal *refusal);
void head_clear(struct head *head);

// NULL if there is none.
const char *head_header(const struct head *head, const char *name);
const char *head_query(const struct head *head, const char *name);

// Parses x-amz-copy-source, which has the form of a target, into `source`.
int head_parse_copy_source(const struct head *head, struct head *source, struct refusal *refusal);

// Whether `word` is in a list with `separator` between its items. An item that ends in "*" matches
// any word that starts with the rest.
bool list_has_word(const char *list, char separator, const char *word);

#endif
