// SPDX-License-Identifier: MIT
// Goes through the directories above a path, from the top, and then the path itself:
//
//	for (struct prefix prefix = PREFIXES_OF(path); prefix_next(&prefix);)
#ifndef BELAY_JOURNAL_PREFIX_H
#define BELAY_JOURNAL_PREFIX_H

#include "common/hash.h"

#include <stdbool.h>

struct prefix {
	const char *rest; // of the path: "/a/b", or "" at the end
	uint64_t hash;    // as hash_of_string of what precedes it
};

#define PREFIXES_OF(path) ((struct prefix){ (path), HASH_START })

static inline bool prefix_next(struct prefix *prefix)
{
	size_t length = *prefix->rest ? 1 + strcspn(prefix->rest + 1, "/") : 0;

	prefix->hash = hash_bytes(prefix->hash, prefix->rest, length);
	prefix->rest += length;
	return length > 0;
}

#endif
