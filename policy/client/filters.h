// SPDX-License-Identifier: MIT
// --exclude and --include, as `aws s3` has them. The filters are an array of "-PATTERN" and
// "+PATTERN", and the last that matches a name decides. A name is relative to the directory that
// the command names, a directory's ends in a slash, and * matches slashes too.
#ifndef BELAY_CLIENT_FILTERS_H
#define BELAY_CLIENT_FILTERS_H

#include "policy/client/wire.h"

int filters_add(cJSON *filters, bool include, const char *pattern);
// Admits one name, whatever signs it has.
int filters_include_exactly(cJSON *filters, const char *name, bool with_contents);
// As rsync has it: at any depth, unless the pattern starts with a slash.
int filters_exclude_anywhere(cJSON *filters, const char *pattern);
// `filters` may be NULL.
bool filters_admit(const cJSON *filters, const char *name);
// Whether nothing below a directory can be admitted.
bool filters_prune(const cJSON *filters, const char *directory);

#endif
