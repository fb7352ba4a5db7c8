// SPDX-License-Identifier: MIT
// Requests and replies as data. A list of headers is a storage_metadata, with lower-case names.
#ifndef BELAY_HTTP_MESSAGE_H
#define BELAY_HTTP_MESSAGE_H

#include "backends/storage.h"
#include "common/text.h"

#define HTTP_LONGEST_URL 16384
#define HTTP_LONGEST_SIGNED (2 * HTTP_LONGEST_URL)
#define HTTP_MOST_FIELDS 8
#define HTTP_RANGE_SIZE 48

// One without a value is left out.
struct http_field {
	const char *name;
	const char *value;
};

// The value of a parameter that is sent without "=".
extern const char http_bare[];

struct http_reply {
	long status; // 0 if none came
	struct storage_metadata headers;
	char *body; // ends in a NUL; never NULL once there is a status
	size_t length;
	bool in_doubt; // a change was sent whole and not clearly refused, now or in an earlier
		       // attempt
	// Of a failure:
	bool transient;
	bool unsupported;    // the server lacks something that the request uses
	bool oversized;      // it takes no object so large in one request
	bool upload_gone;    // it knows no such multipart upload
	int64_t retry_after; // seconds
};

// Takes the body of a successful reply as it comes. Both set the task's fault when they fail.
struct http_sink {
	int (*begin)(void *context, const struct http_reply *reply);
	int (*write)(void *context, const char *bytes, size_t length);
	void *context;
	bool small; // it expects too little to be worth a large buffer
};

struct http_body {
	const char *text; // or else, if there is a size, a stretch of the file
	int fd;
	uint64_t offset;
	uint64_t size;
	const unsigned char *md5; // for the server to check; may be NULL
	const char *crc32;        // likewise, in base64
	const char *sha256;       // likewise, in hex
	// In place of the file: reads exactly `size` bytes, or sets the task's fault.
	int (*read)(void *context, char *bytes, size_t size, uint64_t offset);
	void *context;
};

struct http_request {
	const char *method;
	const char *key;                           // NULL for the bucket itself
	struct http_field query[HTTP_MOST_FIELDS]; // in order of name, as signatures want them
	struct http_field headers[HTTP_MOST_FIELDS];
	const struct storage_metadata *more_headers; // sent as they are; may be NULL
	const struct storage_metadata *metadata;     // for the object; may be NULL
	bool exclusive;                              // send "If-None-Match: *"
	const char *if_match; // the etag that what is replaced or removed must have, or NULL
	bool creates; // it makes an object, which takes the section's encryption and storage class
	bool final_conflict; // after status 409, sending it again is no use
	bool copying;        // some servers honour conditions on an upload, but not on a copy
	struct http_body body;
	const struct http_sink *sink;
	bool long_reply;   // it may list a thousand keys
	uint64_t workload; // bytes that the server must copy before it can answer
};

bool http_is_change(const struct http_request *request);
bool http_is_success(long status);
struct http_body http_text_body(const char *text);
void http_reply_clear(struct http_reply *reply);

#define http_header storage_metadata_get
bool http_header_number(const struct storage_metadata *headers, const char *name, uint64_t *number);
// Seconds since 1970, or 0.
int64_t http_header_date(const struct storage_metadata *headers, const char *name);
// Lowers the name, trims the value, and joins it to an earlier one of that name. Fails with EINVAL
// if they cannot be a header.
int http_header_add(struct storage_metadata *headers, const char *name, const char *value);
void http_headers_sort(struct storage_metadata *headers);

// "bytes=FIRST-LAST". Returns `range`.
char *http_range(char range[HTTP_RANGE_SIZE], uint64_t offset, uint64_t size);

// Percent-encodes all but letters, digits, "-._~" and the characters of `kept`.
void http_add_encoded(struct text *text, const char *string, const char *kept);
// In place, with "+" for a space. False for a malformed escape or a NUL.
bool http_decode(char *string);

#endif
