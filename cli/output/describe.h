// SPDX-License-Identifier: MIT
// Operations and entries in words, for someone who has just had a fright.
#ifndef BELAY_OUTPUT_DESCRIBE_H
#define BELAY_OUTPUT_DESCRIBE_H

#include "backends/trash/trash.h"

#define KEPT_ID_SIZE 40
#define COMMAND_WIDTH 28

// "OP.N", or "OP" if number is 0.
const char *describe_id(char buffer[KEPT_ID_SIZE], uint64_t op, size_t number);
// "removed", "overwritten", "moved" and so on.
const char *describe_kind(const struct kept *kept);
// "kept", "undone" and so on.
const char *describe_state(const struct kept *kept);
const char *describe_type(uint64_t mode);
// As shown(), and cut to fit in a line.
const char *describe_command(const char *command);
// Prints "VERB 3 NOUNs" as the next item of a list, unless the count is 0.
void describe_part(const char **separator, const char *verb, uint64_t count, const char *noun);

// Whether a listing shows this entry of a folded operation.
bool describe_is_listed(const struct kept *kept, bool with_scratch);

// Each prints one line.
void describe_operation(const struct operation *operation);
// The path of an entry of a folded operation, and its size or destination.
void describe_subject(const struct kept *kept);
// What an undo or a restore did, and how to reverse it. It says "Done" only if `whole`, and
// nothing failed.
void describe_totals(const struct outcome *totals, bool whole);

#endif
