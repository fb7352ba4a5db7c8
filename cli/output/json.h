// SPDX-License-Identifier: MIT
// Operations and entries as JSON. belay(1) gives the fields. Each function returns NULL when
// memory runs out.
#ifndef BELAY_OUTPUT_JSON_H
#define BELAY_OUTPUT_JSON_H

#include "backends/trash/trash.h"

#include <cJSON.h>

// A name is bytes. One that is not UTF-8 is given as it is shown, and exactly as KEY_hex.
void json_add_name(cJSON *object, const char *key, const char *name);
// OP.N, or OP if number is 0; null if op is 0.
void json_add_id(cJSON *object, const char *key, uint64_t op, size_t number);
void json_add_time(cJSON *object, const char *key, int64_t time);
void json_add_count(cJSON *object, const char *key, uint64_t count);

cJSON *json_operation(const struct operation *operation);
// Of a folded operation.
cJSON *json_kept(const struct kept *kept);
cJSON *json_totals(const struct outcome *totals);
cJSON *json_fault(const struct fault *fault);

// Prints a value on a line of its own, and frees it.
void json_print(cJSON *value);
// Likewise, as element `index` of an array that json_end_array closes: a listing need not be held.
void json_print_element(cJSON *value, size_t index);
void json_end_array(size_t count);

// Prints one object on one line, with arrays that need not be held: the members of `head`, which
// has at least one, and then each array. Values are freed.
void json_stream_open(cJSON *head);
void json_stream_array(const char *key);
void json_stream_element(cJSON *value);
void json_stream_close(void);

#endif
