// SPDX-License-Identifier: MIT
// Checks a request's AWS Signature Version 4 against the run's throw-away keys.
#ifndef BELAY_ENDPOINT_AUTH_H
#define BELAY_ENDPOINT_AUTH_H

#include "backends/s3/sigv4.h"
#include "policy/client/endpoint-address.h"
#include "policy/gate/endpoint/head.h"

struct auth {
	struct sigv4_signer signer;
	char signature[SHA256_HEX_SIZE]; // the latest: each chunk's is chained to the one before
	char section[256];               // that the access key names, or ""
};

// Covers the head alone. The body is checked as it is read: see payload.h.
int auth_check(struct auth *auth, const struct head *head, const struct endpoint_address *address,
	       time_t now, struct refusal *refusal);
// Checks the next signature of a chunked body. `kind` is "PAYLOAD" or "TRAILER", and `hashes` the
// end of the string to sign.
int auth_check_next(struct auth *auth, const char *kind, const char *hashes, const char *signature,
		    struct refusal *refusal);

#endif
