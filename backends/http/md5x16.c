// SPDX-License-Identifier: MIT
// RFC 1321, with the compiler's vectors in place of words.
#include "backends/http/md5x16.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

// GCC would reorder each step's sum so that more of it waits for the step before, and would
// leave the riffles as loops. That costs a third more time.
#ifndef __clang__
#pragma GCC optimize("no-tree-reassoc", "peel-loops")
#endif

#define STEPS 64
#define BLOCK_WORDS 16

#define INLINED static inline __attribute__((always_inline))
#ifdef __x86_64__
#define FOR_EACH_VECTOR_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

typedef uint32_t lanes __attribute__((vector_size(MD5_LANES * sizeof(uint32_t))));

// One block of each message: at first a row for each message, and in the end for each word.
union square {
	lanes rows[BLOCK_WORDS];
	uint32_t words[BLOCK_WORDS * MD5_LANES];
};

static const uint32_t sines[STEPS] = {
	0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613,
	0xfd469501, 0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193,
	0xa679438e, 0x49b40821, 0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d,
	0x02441453, 0xd8a1e681, 0xe7d3fbc8, 0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed,
	0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a, 0xfffa3942, 0x8771f681, 0x6d9d6122,
	0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70, 0x289b7ec6, 0xeaa127fa,
	0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665, 0xf4292244,
	0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
	0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb,
	0xeb86d391,
};

static const unsigned char rotations[4][4] = {
	{ 7, 12, 17, 22 },
	{ 5, 9, 14, 20 },
	{ 4, 11, 16, 23 },
	{ 6, 10, 15, 21 },
};

// Interleaves the two halves, which compilers do with a few vector instructions.
INLINED void riffle(union square *restrict to, const union square *restrict from)
{
	const size_t half = BLOCK_WORDS * MD5_LANES / 2;

	for (size_t i = 0; i < half; i++) {
		to->words[2 * i] = from->words[i];
		to->words[2 * i + 1] = from->words[half + i];
	}
}

// Four riffles turn the rows of a square of sixteen into its columns.
INLINED void load(union square *block, const unsigned char *const bytes[MD5_LANES], size_t offset)
{
	union square spare;

	for (size_t lane = 0; lane < MD5_LANES; lane++)
		memcpy(&block->rows[lane], bytes[lane] + offset, MD5_BLOCK);
	for (size_t i = 0; i < BLOCK_WORDS * MD5_LANES; i++)
		block->words[i] = le32toh(block->words[i]);
	riffle(&spare, block);
	riffle(block, &spare);
	riffle(&spare, block);
	riffle(block, &spare);
}

// Lanes where `wanted` is 0 stay as they are.
INLINED void compress(lanes state[4], const union square *block, const lanes *wanted)
{
	lanes a = state[0], b = state[1], c = state[2], d = state[3];

#pragma GCC unroll 64
	for (unsigned i = 0; i < STEPS; i++) {
		unsigned round = i / BLOCK_WORDS, rotation = rotations[round][i % 4];
		const unsigned words[] = { i, 5 * i + 1, 3 * i + 5, 7 * i };
		const lanes mixes[] = { d ^ (b & (c ^ d)), c ^ (d & (b ^ c)), b ^ c ^ d,
					c ^ (b | ~d) };
		lanes sum = a + sines[i] + block->rows[words[round] % BLOCK_WORDS] + mixes[round];

		a = d;
		d = c;
		c = b;
		b += sum << rotation | sum >> (32 - rotation);
	}
	state[0] += a & *wanted;
	state[1] += b & *wanted;
	state[2] += c & *wanted;
	state[3] += d & *wanted;
}

FOR_EACH_VECTOR_WIDTH
static void add_blocks(struct md5x16 *md5, const unsigned char *const bytes[MD5_LANES],
		       const uint32_t blocks[MD5_LANES], uint32_t most)
{
	lanes state[4], counts;

	memcpy(state, md5->words, sizeof(state));
	memcpy(&counts, blocks, sizeof(counts));
	for (uint32_t i = 0; i < most; i++) {
		lanes wanted = (lanes)(counts > i);
		union square block;

		load(&block, bytes, (size_t)i * MD5_BLOCK);
		compress(state, &block, &wanted);
	}
	memcpy(md5->words, state, sizeof(state));
}

void md5x16_begin(struct md5x16 *md5)
{
	static const uint32_t start[] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 };

	for (size_t word = 0; word < 4; word++)
		for (size_t lane = 0; lane < MD5_LANES; lane++)
			md5->words[word][lane] = start[word];
}

void md5x16_add(struct md5x16 *md5, const unsigned char *const bytes[MD5_LANES],
		const uint32_t blocks[MD5_LANES])
{
	uint32_t most = 0;

	for (size_t lane = 0; lane < MD5_LANES; lane++)
		most = MAX(most, blocks[lane]);
	add_blocks(md5, bytes, blocks, most);
}

size_t md5x16_pad(unsigned char *end, uint64_t size)
{
	uint64_t bits = htole64(size * 8);
	size_t filler = MD5_BLOCK - (size + sizeof(bits)) % MD5_BLOCK;

	memset(end, 0, filler);
	end[0] = 0x80;
	memcpy(end + filler, &bits, sizeof(bits));
	return filler + sizeof(bits);
}

void md5x16_result(const struct md5x16 *md5, size_t lane, unsigned char digest[MD5_SIZE])
{
	for (size_t i = 0; i < MD5_SIZE; i++)
		digest[i] = (unsigned char)(md5->words[i / 4][lane] >> i % 4 * 8);
}
