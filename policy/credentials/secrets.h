// SPDX-License-Identifier: MIT
// The formats that credentials are kept in.
#ifndef BELAY_SECRETS_H
#define BELAY_SECRETS_H

#include "policy/config/problem.h"

#include <stddef.h>

// Room for the longest session tokens, several times over.
#define SECRET_LIMIT ((size_t)16384)

struct secret {
	char bytes[SECRET_LIMIT];
	size_t length; // 0 if there is none; more than the limit if it did not fit
	unsigned line;
};

static inline void secret_add(struct secret *secret, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++, secret->length++)
		if (secret->length < SECRET_LIMIT)
			secret->bytes[secret->length] = bytes[i];
}

// Looks for `name` in `text`, which has a NUL after its `size` bytes. The secret starts empty.
// Returns 0 whether or not it is there, or -1 with a problem.
typedef int secrets_reader(const char *text, size_t size, const char *name, struct secret *secret,
			   struct problem *problem);

// Fails for a mistake anywhere in the file.
secrets_reader secrets_read_yaml;
// Fails for a mistake in that one variable, or with line 0 if the whole is no UTF-8 text.
secrets_reader secrets_read_dotenv;

#endif
