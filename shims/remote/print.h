// SPDX-License-Identifier: MIT
// The gate's results, as text.
#ifndef BELAY_REMOTE_PRINT_H
#define BELAY_REMOTE_PRINT_H

#include "shims/remote/words.h"

void print_help(const char *scheme);
void print_fault(const struct words *words, const struct fault *fault);
void print_json(cJSON *result);

void print_connections(const cJSON *result);
void print_entries(const cJSON *result);
// Says so if a listing is cut, and how to get the rest; and if it leaves names out.
void print_omissions(const struct words *words, const cJSON *result);
void print_status(const cJSON *result);
// The results of one command. What was lost for good is named even without `verbose`.
void print_changes(const struct words *words, const cJSON *results, bool verbose);

#endif
