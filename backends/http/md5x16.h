// SPDX-License-Identifier: MIT
// The MD5s of sixteen messages at once, one in each lane of a vector. Each step of one MD5 waits
// for the step before, so a single sum is slower than a fast link. OpenSSL has no such call.
#ifndef BELAY_HTTP_MD5X16_H
#define BELAY_HTTP_MD5X16_H

#include <stddef.h>
#include <stdint.h>

#define MD5_SIZE 16
#define MD5_BLOCK 64
#define MD5_LANES 16
// The most that md5x16_pad adds.
#define MD5_PADDING (2 * MD5_BLOCK)

struct md5x16 {
	uint32_t words[4][MD5_LANES];
};

void md5x16_begin(struct md5x16 *md5);
// Adds blocks[i] blocks from bytes[i] to each lane i. Every lane is read as far as the longest.
void md5x16_add(struct md5x16 *md5, const unsigned char *const bytes[MD5_LANES],
		const uint32_t blocks[MD5_LANES]);
// Writes, at `end`, what follows a message of `size` bytes to make whole blocks. Returns its
// length.
size_t md5x16_pad(unsigned char *end, uint64_t size);
// Once the lane's padding has been added.
void md5x16_result(const struct md5x16 *md5, size_t lane, unsigned char digest[MD5_SIZE]);

#endif
