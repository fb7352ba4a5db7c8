// SPDX-License-Identifier: MIT
// The checksums that S3 names x-amz-checksum-ALGORITHM.
#ifndef BELAY_ENDPOINT_CHECKSUM_H
#define BELAY_ENDPOINT_CHECKSUM_H

#include "backends/http/digest.h"

#define CHECKSUM_TEXT_SIZE BASE64_SIZE(EVP_MAX_MD_SIZE)

struct checksum;

// By its header's name. NULL with EINVAL for an unknown one.
struct checksum *checksum_new(const char *header);
void checksum_free(struct checksum *checksum);
void checksum_add(struct checksum *checksum, const void *bytes, size_t size);
// In base64, as the header has it. Returns `text`.
char *checksum_finish(struct checksum *checksum, char text[CHECKSUM_TEXT_SIZE]);

#endif
