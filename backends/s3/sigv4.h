// SPDX-License-Identifier: MIT
// AWS Signature Version 4, as S3 takes it. libcurl's own mis-signs queries and paths.
#ifndef BELAY_S3_SIGV4_H
#define BELAY_S3_SIGV4_H

#include "backends/http/dialect.h"

#include <openssl/sha.h>

#define S3_DEFAULT_REGION "us-east-1"
#define SIGV4_ALGORITHM "AWS4-HMAC-SHA256"
#define SIGV4_UNSIGNED "UNSIGNED-PAYLOAD"
#define SIGV4_DATE_FORMAT "%Y%m%dT%H%M%SZ"
#define SIGV4_DATE_SIZE 17
#define SIGV4_LONGEST_REGION 200
#define SHA256_HEX_SIZE (2 * SHA256_DIGEST_LENGTH + 1)

// A dialect's `sign`: covers every header in the list. The content of a file is covered by its
// Content-MD5 or its CRC, and is not hashed a second time.
int sigv4_sign(const struct http_client *client, const struct http_request *request, time_t now,
	       struct storage_metadata *headers);

// Its parts, with which the endpoint checks a client's signatures. They fail with errno.

struct sigv4_signer {
	unsigned char key[SHA256_DIGEST_LENGTH];
	char date[SIGV4_DATE_SIZE];
	char scope[SIGV4_LONGEST_REGION + 32];
};

int sigv4_begin(struct sigv4_signer *signer, const char *secret, const char *date,
		const char *region);
// A canonical request starts "METHOD\nPATH\n". This adds a parameter, in order of name.
void sigv4_add_parameter(struct text *text, const char *name, const char *value);
// Completes the canonical request in `text`, and signs it.
int sigv4_sign_request(const struct sigv4_signer *signer, struct text *text,
		       const struct storage_metadata *headers, const char *payload,
		       char signature[SHA256_HEX_SIZE]);
// Signs "ALGORITHM\nDATE\nSCOPE\nREST".
int sigv4_sign_string(const struct sigv4_signer *signer, const char *algorithm, const char *rest,
		      char signature[SHA256_HEX_SIZE]);

#endif
