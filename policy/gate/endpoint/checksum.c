// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/checksum.h"

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The three CRCs differ only in width and (reflected) polynomial. No packaged library has them all.
static const struct algorithm {
	const char *header;
	unsigned size;
	uint64_t polynomial;
	const EVP_MD *(*digest)(void);
} algorithms[] = {
	{ "x-amz-checksum-crc32", 4, 0xedb88320, NULL },
	{ "x-amz-checksum-crc32c", 4, 0x82f63b78, NULL },
	{ "x-amz-checksum-crc64nvme", 8, 0x9a6c9329ac4bc9b5, NULL },
	{ "x-amz-checksum-md5", .digest = EVP_md5 },
	{ "x-amz-checksum-sha1", .digest = EVP_sha1 },
	{ "x-amz-checksum-sha256", .digest = EVP_sha256 },
	{ "x-amz-checksum-sha512", .digest = EVP_sha512 },
};
#define CRC_COUNT 3

// For slicing by eight: [k][b] is the CRC of byte b followed by k zero bytes.
static uint64_t tables[CRC_COUNT][8][256];

struct checksum {
	const struct algorithm *algorithm;
	uint64_t crc;
	EVP_MD_CTX *digest;
};

static void fill_tables(void)
{
	for (size_t i = 0; i < CRC_COUNT; i++) {
		for (unsigned byte = 0; byte < 256; byte++) {
			uint64_t crc = byte;

			for (unsigned bit = 0; bit < 64; bit++) {
				crc = crc >> 1 ^ (crc & 1 ? algorithms[i].polynomial : 0);
				tables[i][bit / 8][byte] = crc;
			}
		}
	}
}

static struct checksum *create(const struct algorithm *algorithm)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct checksum *checksum = calloc(1, sizeof(*checksum));

	if (!checksum)
		return NULL;
	checksum->algorithm = algorithm;
	if (!algorithm->digest) {
		pthread_once(&once, fill_tables);
		checksum->crc = UINT64_MAX >> (64 - 8 * algorithm->size);
		return checksum;
	}
	checksum->digest = EVP_MD_CTX_new();
	if (checksum->digest && EVP_DigestInit(checksum->digest, algorithm->digest()))
		return checksum;
	checksum_free(checksum);
	errno = ENOMEM;
	return NULL;
}

struct checksum *checksum_new(const char *header)
{
	for (size_t i = 0; i < COUNT_OF(algorithms); i++)
		if (strcasecmp(header, algorithms[i].header) == 0)
			return create(&algorithms[i]);
	errno = EINVAL;
	return NULL;
}

void checksum_free(struct checksum *checksum)
{
	if (checksum)
		EVP_MD_CTX_free(checksum->digest);
	free(checksum);
}

static uint64_t add_to_crc(uint64_t table[8][256], uint64_t crc, const unsigned char *bytes,
			   size_t size)
{
	for (; size >= 8; bytes += 8, size -= 8) {
		uint64_t word;

		memcpy(&word, bytes, sizeof(word));
		word = le64toh(word) ^ crc;
		crc = 0;
		for (unsigned k = 0; k < 8; k++)
			crc ^= table[7 - k][word >> 8 * k & 0xff];
	}
	for (; size > 0; bytes++, size--)
		crc = crc >> 8 ^ table[0][(crc ^ *bytes) & 0xff];
	return crc;
}

void checksum_add(struct checksum *checksum, const void *bytes, size_t size)
{
	if (checksum->digest)
		EVP_DigestUpdate(checksum->digest, bytes, size);
	else
		checksum->crc = add_to_crc(tables[checksum->algorithm - algorithms], checksum->crc,
					   bytes, size);
}

char *checksum_finish(struct checksum *checksum, char text[CHECKSUM_TEXT_SIZE])
{
	unsigned char bytes[EVP_MAX_MD_SIZE];
	unsigned size = checksum->algorithm->size;

	for (unsigned i = 0; i < size; i++)
		bytes[i] = (unsigned char)(~checksum->crc >> 8 * (size - 1 - i));
	if (checksum->digest)
		EVP_DigestFinal(checksum->digest, bytes, &size);
	EVP_EncodeBlock((unsigned char *)text, bytes, (int)size);
	return text;
}
