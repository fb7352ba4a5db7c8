// SPDX-License-Identifier: MIT
#include "backends/http/checksum.h"

#include "common/macros.h"

#include <endian.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define NVME_POLYNOMIAL UINT64_C(0x9a6c9329ac4bc9b5) // reflected

// A CRC's functions take the sum so far, which starts at 0.
typedef uint64_t crc_function(uint64_t crc, const unsigned char *bytes, size_t size);

static uint64_t add_crc32(uint64_t crc, const unsigned char *bytes, size_t size)
{
	return crc32_gzip_refl((uint32_t)crc, bytes, size);
}

static uint64_t add_crc32c(uint64_t crc, const unsigned char *bytes, size_t size)
{
	uint32_t state = ~(uint32_t)crc;

	for (size_t length; size > 0; bytes += length, size -= length) {
		length = MIN(size, INT_MAX);
		state = crc32_iscsi((unsigned char *)bytes, (int)length, state);
	}
	return ~state;
}

// For slicing by eight: [k][b] is the CRC of byte b followed by k zero bytes.
static uint64_t nvme_table[8][256];

static void fill_nvme_table(void)
{
	for (unsigned byte = 0; byte < 256; byte++) {
		uint64_t crc = byte;

		for (unsigned bit = 0; bit < 64; bit++) {
			crc = crc >> 1 ^ (crc & 1 ? NVME_POLYNOMIAL : 0);
			nvme_table[bit / 8][byte] = crc;
		}
	}
}

// ISA-L has this one only from 2.31 on, which Debian 12 lacks.
static uint64_t add_crc64nvme(uint64_t crc, const unsigned char *bytes, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_nvme_table);
	for (crc = ~crc; size >= 8; bytes += 8, size -= 8) {
		uint64_t word;

		memcpy(&word, bytes, sizeof(word));
		word = le64toh(word) ^ crc;
		crc = 0;
#pragma GCC unroll 8
		for (unsigned k = 0; k < 8; k++)
			crc ^= nvme_table[7 - k][word >> 8 * k & 0xff];
	}
	for (; size > 0; bytes++, size--)
		crc = crc >> 8 ^ nvme_table[0][(crc ^ *bytes) & 0xff];
	return ~crc;
}

static const struct algorithm {
	const char *header;
	unsigned size;
	crc_function *crc;
	const EVP_MD *(*digest)(void);
} algorithms[] = {
	[CHECKSUM_CRC32] = { "x-amz-checksum-crc32", 4, .crc = add_crc32 },
	[CHECKSUM_CRC32C] = { "x-amz-checksum-crc32c", 4, .crc = add_crc32c },
	[CHECKSUM_CRC64NVME] = { "x-amz-checksum-crc64nvme", 8, .crc = add_crc64nvme },
	[CHECKSUM_MD5] = { "x-amz-checksum-md5", .digest = EVP_md5 },
	[CHECKSUM_SHA1] = { "x-amz-checksum-sha1", .digest = EVP_sha1 },
	[CHECKSUM_SHA256] = { "x-amz-checksum-sha256", .digest = EVP_sha256 },
	[CHECKSUM_SHA512] = { "x-amz-checksum-sha512", .digest = EVP_sha512 },
};

struct checksum {
	const struct algorithm *algorithm;
	uint64_t crc;
	EVP_MD_CTX *digest;
};

const char *checksum_header(enum checksum_kind kind)
{
	return algorithms[kind].header;
}

enum checksum_kind checksum_find(const char *header)
{
	for (enum checksum_kind kind = CHECKSUM_CRC32; kind < COUNT_OF(algorithms); kind++)
		if (strcasecmp(header, algorithms[kind].header) == 0)
			return kind;
	return CHECKSUM_NONE;
}

struct checksum *checksum_new(enum checksum_kind kind)
{
	struct checksum *checksum = calloc(1, sizeof(*checksum));

	if (!checksum)
		return NULL;
	checksum->algorithm = &algorithms[kind];
	if (checksum->algorithm->crc)
		return checksum;
	checksum->digest = EVP_MD_CTX_new();
	if (checksum->digest && EVP_DigestInit(checksum->digest, checksum->algorithm->digest()))
		return checksum;
	errno = checksum->digest ? ENOTSUP : ENOMEM;
	checksum_free(checksum);
	return NULL;
}

void checksum_free(struct checksum *checksum)
{
	if (checksum)
		EVP_MD_CTX_free(checksum->digest);
	free(checksum);
}

void checksum_restart(struct checksum *checksum)
{
	checksum->crc = 0;
	if (checksum->digest)
		EVP_DigestInit_ex(checksum->digest, NULL, NULL);
}

void checksum_add(struct checksum *checksum, const void *bytes, size_t size)
{
	if (checksum->digest)
		EVP_DigestUpdate(checksum->digest, bytes, size);
	else
		checksum->crc = checksum->algorithm->crc(checksum->crc, bytes, size);
}

size_t checksum_finish(struct checksum *checksum, unsigned char *bytes)
{
	unsigned size = checksum->algorithm->size;

	for (unsigned i = 0; i < size; i++)
		bytes[i] = (unsigned char)(checksum->crc >> 8 * (size - 1 - i));
	if (checksum->digest)
		EVP_DigestFinal_ex(checksum->digest, bytes, &size);
	return size;
}

char *checksum_finish_text(struct checksum *checksum, char *text)
{
	unsigned char bytes[EVP_MAX_MD_SIZE];
	size_t size = checksum_finish(checksum, bytes);

	EVP_EncodeBlock((unsigned char *)text, bytes, (int)size);
	return text;
}
