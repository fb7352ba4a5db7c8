// SPDX-License-Identifier: MIT
// A method's arguments, results and side effects.
#ifndef BELAY_CLIENT_SIGNATURE_H
#define BELAY_CLIENT_SIGNATURE_H

#include "policy/client/wire.h"

enum field_type {
	FIELD_STRING, // if required, not empty
	FIELD_TEXT,   // may be empty even if required
	FIELD_FLAG,
	FIELD_COUNT,  // a whole number, 1 to INT_MAX
	FIELD_NUMBER, // a whole number, 0 to 2^53
	FIELD_STRINGS,
	FIELD_OBJECT,
	FIELD_OBJECTS,
};

// An argument, or a member of a result. Lists of them end at a NULL name.
struct field {
	const char *name;
	enum field_type type;
	bool required;
	const char *description;     // NULL: it is for belay's own front ends, and no tool takes it
	const struct field *members; // of an object, or of each one in a list; may be NULL
};

#define FIELDS(...) ((const struct field[]){ __VA_ARGS__, { 0 } })
#define NO_FIELDS ((const struct field[]){ { 0 } })
#define MUST(name, type, description)                                                              \
	{                                                                                          \
		name, FIELD_##type, true, description, NULL                                        \
	}
#define MAY(name, type, description)                                                               \
	{                                                                                          \
		name, FIELD_##type, false, description, NULL                                       \
	}
#define LIST_OF(name, description, members)                                                        \
	{                                                                                          \
		name, FIELD_OBJECTS, false, description, members                                   \
	}

enum trait {
	TRAIT_CHANGES = 1 << 0,    // anything at all, here or there
	TRAIT_DESTROYS = 1 << 1,   // may remove or replace what exists
	TRAIT_IDEMPOTENT = 1 << 2, // a change that, made again, changes nothing more
	TRAIT_CONNECTS = 1 << 3,   // to another machine
	TRAIT_JOB = 1 << 4,        // may outlast its call: a tool then answers with the job's id
};

struct signature {
	const char *name;
	const char *title;
	const char *description; // when to use it; NULL if it is no tool
	unsigned traits;
	const struct field *arguments;
	const struct field *results;
};

const struct field *signature_argument(const struct signature *signature, const char *name);
// Fails with USAGE unless `arguments` is an object that fits.
int signature_check(const struct signature *signature, const cJSON *arguments, struct fault *fault);

#endif
