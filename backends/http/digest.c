// SPDX-License-Identifier: MIT
#include "backends/http/digest.h"

#include "backends/file.h"
#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define CHUNK ((size_t)64 * 1024)

bool digest_read_md5(char hex[MD5_HEX_SIZE], const char *string)
{
	if (strspn(string, "0123456789abcdefABCDEF") != MD5_HEX_SIZE - 1)
		return false;
	for (size_t i = 0; i < MD5_HEX_SIZE - 1; i++)
		hex[i] = (char)tolower((unsigned char)string[i]);
	hex[MD5_HEX_SIZE - 1] = '\0';
	return true;
}

struct checksum *digest_new_checksum(struct http_task *task, enum checksum_kind kind)
{
	struct checksum *checksum = checksum_new(kind);

	if (!checksum && errno == ENOTSUP)
		http_fail(task, FAULT_IO_ERROR, "OpenSSL offers no MD5 to verify it with");
	else if (!checksum)
		http_fail_errno(task);
	return checksum;
}

int digest_add_part(struct http_task *task, struct checksum *checksum, int fd,
		    const struct http_part *part)
{
	// No larger than the file, since the gate may be checking hundreds of small ones at once.
	char *buffer = malloc(MIN(CHUNK, part->size + 1));
	int result = buffer ? 0 : http_fail_errno(task);

	for (uint64_t done = 0; done < part->size && result == 0; done += CHUNK) {
		size_t length = MIN(CHUNK, part->size - done);

		if (file_read(fd, buffer, length, part->offset + done, task->retry.call.fault) !=
			    0 ||
		    retry_tick(&task->retry) != 0)
			result = -1;
		else
			checksum_add(checksum, buffer, length);
	}
	free(buffer);
	return result;
}

int digest_part(struct http_task *task, enum checksum_kind kind, int fd, struct http_part *part)
{
	struct checksum *checksum = digest_new_checksum(task, kind);
	int result = checksum ? digest_add_part(task, checksum, fd, part) : -1;

	if (result == 0 && kind == CHECKSUM_MD5)
		checksum_finish(checksum, part->md5);
	else if (result == 0)
		checksum_finish_text(checksum, part->crc32);
	checksum_free(checksum);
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
