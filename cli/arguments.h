// SPDX-License-Identifier: MIT
// Ids, times and limits as people type them.
#ifndef BELAY_ARGUMENTS_H
#define BELAY_ARGUMENTS_H

#include "backends/trash/trash.h"
#include "cli/options.h"
#include "cli/output/report.h"

#define ID_LENGTH 10

// Whether the word has the form of an id.
bool arguments_parse_id(const char *word, struct id *id);

// Likewise, but fails with NOT_FOUND.
int arguments_id(const char *word, struct id *id, struct fault *fault);

// "10m", "14:30" and the like, as belay(1) lists them.
bool arguments_parse_time(const char *word, int64_t *time);

// How many rows a listing is to have: --limit, or all with --all or --json, or a screenful or two.
enum status arguments_limit(const char *command, const struct options *options, size_t *limit);

#endif
