// SPDX-License-Identifier: MIT
#include "backends/http/digest.h"

#include <ctype.h>
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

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

ssize_t http_read_file(struct http_task *task, int fd, void *bytes, size_t size, uint64_t offset)
{
	ssize_t got = TEMP_FAILURE_RETRY(pread(fd, bytes, size, (off_t)offset));

	if (got == 0)
		return http_fail(task, FAULT_CHANGED, "the local file has shrunk; try again");
	return got < 0 ? fault_errno(task->call.fault, "cannot read the local file") : got;
}

int md5_add_file(struct http_task *task, EVP_MD_CTX *md5, int fd, uint64_t offset, uint64_t size)
{
	char buffer[32 * 1024];

	for (uint64_t end = offset + size; offset < end;) {
		ssize_t got =
			http_read_file(task, fd, buffer, MIN(sizeof(buffer), end - offset), offset);

		if (got < 0 || http_tick(task) != 0)
			return -1;
		EVP_DigestUpdate(md5, buffer, (size_t)got);
		offset += (uint64_t)got;
	}
	return 0;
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
