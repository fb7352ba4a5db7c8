// SPDX-License-Identifier: MIT
// Decodes and verifies a request's body as it arrives: plain, or aws-chunked, with or without chunk
// signatures and a trailing checksum.
#ifndef BELAY_ENDPOINT_PAYLOAD_H
#define BELAY_ENDPOINT_PAYLOAD_H

#include "backends/http/checksum.h"
#include "policy/gate/endpoint/auth.h"

// Fills `bytes`. Returns less than `size` only at the end of the body.
typedef size_t payload_source(void *context, char *bytes, size_t size);

struct payload {
	payload_source *source;
	void *context;
	struct auth *auth;
	struct refusal *refusal;

	uint64_t size;                          // decoded
	uint64_t done;                          // how much of that has been read
	const char *sha256;                     // of a plain body, if it is signed
	const char *trailer;                    // the name of the trailing checksum, or NULL
	char trailer_value[CHECKSUM_TEXT_SIZE]; // known once all has been read

	bool chunked, signed_chunks;
	uint64_t chunk_left;
	char chunk_signature[SHA256_HEX_SIZE];
	EVP_MD_CTX *hash; // of a signed body or chunk
	struct checksum *checksum;
};

// Set the first four fields, and zero the rest. The head must outlive the payload.
int payload_open(struct payload *payload, const struct head *head);
// Reads exactly `size` bytes. The call that reaches the end fails unless the whole body is genuine,
// so whoever passes the bytes on never completes a bad one.
int payload_read(struct payload *payload, char *bytes, size_t size);
void payload_close(struct payload *payload);

#endif
