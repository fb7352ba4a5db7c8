// SPDX-License-Identifier: MIT
// The checksums that S3 names x-amz-checksum-ALGORITHM.
#ifndef BELAY_HTTP_CHECKSUM_H
#define BELAY_HTTP_CHECKSUM_H

#include <openssl/evp.h>

#define BASE64_SIZE(bytes) (((bytes) + 2) / 3 * 4 + 1)
#define CHECKSUM_TEXT_SIZE BASE64_SIZE(EVP_MAX_MD_SIZE)
#define CRC_TEXT_SIZE BASE64_SIZE(8)

// The CRCs come first, the fastest of them first.
enum checksum_kind {
	CHECKSUM_NONE,
	CHECKSUM_CRC32,
	CHECKSUM_CRC32C,
	CHECKSUM_CRC64NVME,
	CHECKSUM_MD5,
	CHECKSUM_SHA1,
	CHECKSUM_SHA256,
	CHECKSUM_SHA512,
};

struct checksum;

const char *checksum_header(enum checksum_kind kind);
// By its header's name.
enum checksum_kind checksum_find(const char *header);

// NULL with errno.
struct checksum *checksum_new(enum checksum_kind kind);
void checksum_free(struct checksum *checksum);
void checksum_restart(struct checksum *checksum);
void checksum_add(struct checksum *checksum, const void *bytes, size_t size);
// Returns the number of bytes, which is the kind's own.
size_t checksum_finish(struct checksum *checksum, unsigned char *bytes);
// In base64, as the header has it. Returns `text`.
char *checksum_finish_text(struct checksum *checksum, char *text);

#endif
