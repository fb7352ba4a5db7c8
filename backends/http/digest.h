// SPDX-License-Identifier: MIT
// MD5, which both protocols use to detect damage.
#ifndef BELAY_HTTP_DIGEST_H
#define BELAY_HTTP_DIGEST_H

#include "backends/http/client.h"
#include "backends/http/md5x16.h"

#include <openssl/evp.h>

#define MD5_HEX_SIZE (2 * MD5_SIZE + 1)
#define HTTP_DIGEST_SIZE (MD5_HEX_SIZE + 12)
// Fewer parts than this are hashed sooner one by one, each in its own thread.
#define MD5_FEWEST_PARTS 5
#define BASE64_SIZE(bytes) (((bytes) + 2) / 3 * 4 + 1)

// A stretch of a file or of an object.
struct http_part {
	uint64_t offset;
	uint64_t size;
	unsigned char md5[MD5_SIZE];
	char *etag;
};

// Copies a string of 32 hex digits in lower case. False if it does not start with them.
bool digest_read_md5(char hex[MD5_HEX_SIZE], const char *string);

// Release with EVP_MD_CTX_free. These set the task's fault.
EVP_MD_CTX *md5_new(struct http_task *task);
// Fails with CHANGED if the file is too short.
int md5_add_file(struct http_task *task, EVP_MD_CTX *md5, int fd, uint64_t offset, uint64_t size);
int md5_of_file(struct http_task *task, int fd, uint64_t offset, uint64_t size,
		unsigned char digest[MD5_SIZE]);
// Sets the `md5` of each. There are at most MD5_LANES, which cost little more than one.
int md5_of_parts(struct http_task *task, int fd, struct http_part *parts, size_t count);

// What struct http_object's digest would be.
bool http_digest_of_parts(const struct http_part *parts, size_t count,
			  char digest[HTTP_DIGEST_SIZE]);

#endif
