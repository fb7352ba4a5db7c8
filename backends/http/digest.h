// SPDX-License-Identifier: MIT
// The checksums of a file and of its parts, by which both protocols detect damage.
#ifndef BELAY_HTTP_DIGEST_H
#define BELAY_HTTP_DIGEST_H

#include "backends/http/checksum.h"
#include "backends/http/client.h"

#define MD5_SIZE 16
#define MD5_HEX_SIZE (2 * MD5_SIZE + 1)
#define HTTP_DIGEST_SIZE (MD5_HEX_SIZE + 12)

// A stretch of a file or of an object.
struct http_part {
	uint64_t offset;
	uint64_t size;
	unsigned char md5[MD5_SIZE];
	char crc32[CRC_TEXT_SIZE]; // if it is sent with that, in place of its MD5
	char *etag;
};

// Copies a string of 32 hex digits in lower case. False if it does not start with them.
bool digest_read_md5(char hex[MD5_HEX_SIZE], const char *string);

// These set the task's fault, which is CHANGED if the file is too short.
struct checksum *digest_new_checksum(struct http_task *task, enum checksum_kind kind);
int digest_add_part(struct http_task *task, struct checksum *checksum, int fd,
		    const struct http_part *part);
// Sets its `md5` or its `crc32`.
int digest_part(struct http_task *task, enum checksum_kind kind, int fd, struct http_part *part);

// What struct http_object's digest would be.
bool http_digest_of_parts(const struct http_part *parts, size_t count,
			  char digest[HTTP_DIGEST_SIZE]);

#endif
