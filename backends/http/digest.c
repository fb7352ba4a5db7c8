// SPDX-License-Identifier: MIT
#include "backends/http/digest.h"

#include "backends/file.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#define CHUNK ((size_t)32 * 1024)

bool digest_read_md5(char hex[MD5_HEX_SIZE], const char *string)
{
	if (strspn(string, "0123456789abcdefABCDEF") != MD5_HEX_SIZE - 1)
		return false;
	for (size_t i = 0; i < MD5_HEX_SIZE - 1; i++)
		hex[i] = (char)tolower((unsigned char)string[i]);
	hex[MD5_HEX_SIZE - 1] = '\0';
	return true;
}

EVP_MD_CTX *md5_new(struct http_task *task)
{
	EVP_MD_CTX *md5 = EVP_MD_CTX_new();

	if (md5 && EVP_DigestInit_ex(md5, EVP_md5(), NULL))
		return md5;
	EVP_MD_CTX_free(md5);
	http_fail(task, FAULT_IO_ERROR, "OpenSSL offers no MD5 to verify it with");
	return NULL;
}

int md5_add_file(struct http_task *task, EVP_MD_CTX *md5, int fd, uint64_t offset, uint64_t size)
{
	// No larger than the file, since the gate may be checking hundreds of small ones at once.
	char *buffer = malloc(MIN(CHUNK, size + 1));
	int result = buffer ? 0 : http_fail_errno(task);

	for (uint64_t end = offset + size; offset < end && result == 0;) {
		size_t length = MIN(CHUNK, end - offset);

		if (file_read(fd, buffer, length, offset, task->retry.call.fault) != 0 ||
		    retry_tick(&task->retry) != 0)
			result = -1;
		else
			EVP_DigestUpdate(md5, buffer, length);
		offset += length;
	}
	free(buffer);
	return result;
}

int md5_of_file(struct http_task *task, int fd, uint64_t offset, uint64_t size,
		unsigned char digest[MD5_SIZE])
{
	EVP_MD_CTX *md5 = md5_new(task);
	int result = md5 ? md5_add_file(task, md5, fd, offset, size) : -1;

	if (result == 0)
		EVP_DigestFinal_ex(md5, digest, NULL);
	EVP_MD_CTX_free(md5);
	return result;
}

// Reads the chunk of a part that starts `done` bytes in, with the padding if it is the last.
static int read_chunk(struct http_task *task, int fd, const struct http_part *part, uint64_t done,
		      unsigned char *chunk, uint32_t *blocks)
{
	size_t length;

	*blocks = 0;
	if (done > part->size)
		return 0;
	length = MIN(CHUNK, part->size - done);
	if (file_read(fd, chunk, length, part->offset + done, task->retry.call.fault) != 0)
		return -1;
	if (length < CHUNK)
		length += md5x16_pad(chunk + length, part->size);
	*blocks = (uint32_t)(length / MD5_BLOCK);
	return 0;
}

int md5_of_parts(struct http_task *task, int fd, struct http_part *parts, size_t count)
{
	unsigned char(*chunks)[CHUNK + MD5_PADDING] = calloc(MD5_LANES, sizeof(*chunks));
	const unsigned char *lanes[MD5_LANES];
	uint32_t blocks[MD5_LANES] = { 0 };
	uint64_t longest = 0;
	struct md5x16 md5;
	int result = 0;

	if (!chunks)
		return http_fail_errno(task);
	for (size_t i = 0; i < MD5_LANES; i++)
		lanes[i] = chunks[i];
	for (size_t i = 0; i < count; i++)
		longest = MAX(longest, parts[i].size);
	md5x16_begin(&md5);
	for (uint64_t done = 0; result == 0 && done <= longest; done += CHUNK) {
		result = retry_tick(&task->retry);
		for (size_t i = 0; result == 0 && i < count; i++)
			result = read_chunk(task, fd, &parts[i], done, chunks[i], &blocks[i]);
		md5x16_add(&md5, lanes, blocks);
	}
	for (size_t i = 0; i < count; i++)
		md5x16_result(&md5, i, parts[i].md5);
	free(chunks);
	return result;
}

bool http_digest_of_parts(const struct http_part *parts, size_t count,
			  char digest[HTTP_DIGEST_SIZE])
{
	EVP_MD_CTX *md5 = EVP_MD_CTX_new();
	unsigned char sum[MD5_SIZE];
	char hex[MD5_HEX_SIZE];
	bool done = md5 && EVP_DigestInit_ex(md5, EVP_md5(), NULL);

	for (size_t i = 0; done && i < count; i++)
		done = EVP_DigestUpdate(md5, parts[i].md5, MD5_SIZE);
	done = done && EVP_DigestFinal_ex(md5, sum, NULL);
	if (done)
		snprintf(digest, HTTP_DIGEST_SIZE, "%s-%u", text_hex(hex, sum, MD5_SIZE),
			 (unsigned)count);
	EVP_MD_CTX_free(md5);
	return done;
}
