// SPDX-License-Identifier: MIT
// SHA-256 over a series of values, each framed so that no two series look alike.
#ifndef BELAY_DIGEST_H
#define BELAY_DIGEST_H

#include "common/fault.h"

#include <stddef.h>
#include <stdint.h>

#define DIGEST_TEXT_SIZE 65

// Every function accepts the NULL that digest_new returns when memory runs out; digest_end fails.
struct digest *digest_new(void);
void digest_add_bytes(struct digest *digest, const void *bytes, size_t size);
void digest_add_number(struct digest *digest, uint64_t number);
// NULL differs from "".
void digest_add_string(struct digest *digest, const char *string);
// Frees it, and writes the sum in hexadecimal.
int digest_end(struct digest *digest, char text[DIGEST_TEXT_SIZE], struct fault *fault);

#endif
