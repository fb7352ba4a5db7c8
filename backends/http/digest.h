// SPDX-License-Identifier: MIT
// MD5, which both protocols use to detect damage, and the ways to write a digest down.
#ifndef BELAY_HTTP_DIGEST_H
#define BELAY_HTTP_DIGEST_H

#include "backends/http/client.h"

#include <openssl/evp.h>

#define MD5_SIZE 16
#define MD5_HEX_SIZE (2 * MD5_SIZE + 1)
#define BASE64_SIZE(bytes) (((bytes) + 2) / 3 * 4 + 1)

// Copies a string of 32 hex digits in lower case. False if it does not start with them.
bool digest_read_md5(char hex[MD5_HEX_SIZE], const char *string);

// Release with EVP_MD_CTX_free. These set the task's fault.
EVP_MD_CTX *md5_new(struct http_task *task);
// Fails with CHANGED if the file is too short.
int md5_add_file(struct http_task *task, EVP_MD_CTX *md5, int fd, uint64_t offset, uint64_t size);
int md5_of_file(struct http_task *task, int fd, uint64_t offset, uint64_t size,
		unsigned char digest[MD5_SIZE]);

// As pread, but never 0.
ssize_t http_read_file(struct http_task *task, int fd, void *bytes, size_t size, uint64_t offset);

#endif
