// SPDX-License-Identifier: MIT
// One line of JSON, read strictly. cJSON alone lets trailing bytes, duplicate keys and bad UTF-8
// pass, ends a string at \u0000, and rounds long numbers.
#ifndef BELAY_MCP_PARSE_H
#define BELAY_MCP_PARSE_H

#include "policy/client/wire.h"

enum flaw {
	FLAW_NONE,
	FLAW_NUL, // a string that holds \u0000; such a value has the type cJSON_Invalid
	FLAW_DUPLICATE_KEY,
	FLAW_NOT_JSON,
};

// line[length] is a NUL. Half a surrogate pair is rewritten there as \u0000.
// Returns NULL exactly if *flaw is FLAW_NOT_JSON.
cJSON *parse_line(char *line, size_t length, enum flaw *flaw);

// About how many values a line has, found without the memory that parsing them would take.
size_t parse_count_values(const char *line);

// A copy of a parsed id or token that prints as it was spelled. NULL unless it is a string or a
// number.
cJSON *parse_copy_id(const cJSON *id);
// Of two such copies.
bool parse_same_id(const cJSON *a, const cJSON *b);

#endif
