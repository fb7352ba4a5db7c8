// SPDX-License-Identifier: MIT
#include "policy/gate/digest.h"

#include "common/text.h"

#include <openssl/evp.h>

struct digest *digest_new(void)
{
	EVP_MD_CTX *context = EVP_MD_CTX_new();

	if (context && EVP_DigestInit_ex(context, EVP_sha256(), NULL) == 1)
		return (struct digest *)context;
	EVP_MD_CTX_free(context);
	return NULL;
}

void digest_add_bytes(struct digest *digest, const void *bytes, size_t size)
{
	if (digest)
		EVP_DigestUpdate((EVP_MD_CTX *)digest, bytes, size);
}

void digest_add_number(struct digest *digest, uint64_t number)
{
	digest_add_bytes(digest, &number, sizeof(number));
}

void digest_add_string(struct digest *digest, const char *string)
{
	digest_add_number(digest, string ? strlen(string) : UINT64_MAX);
	if (string)
		digest_add_bytes(digest, string, strlen(string));
}

int digest_end(struct digest *digest, char text[DIGEST_TEXT_SIZE], struct fault *fault)
{
	unsigned char sum[EVP_MAX_MD_SIZE];
	unsigned size = 0;

	if (digest)
		EVP_DigestFinal_ex((EVP_MD_CTX *)digest, sum, &size);
	EVP_MD_CTX_free((EVP_MD_CTX *)digest);
	text_hex(text, sum, size);
	return size > 0 ? 0
			: fault_set(fault, FAULT_IO_ERROR, "cannot compute the request's digest");
}
