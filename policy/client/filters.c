// SPDX-License-Identifier: MIT
#include "policy/client/filters.h"

#include "common/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

int filters_add(cJSON *filters, bool include, const char *pattern)
{
	char *filter;
	bool added;

	while (text_starts_with(pattern, "./"))
		pattern += 2;
	if (asprintf(&filter, "%c%s%s", include ? '+' : '-', pattern,
		     text_ends_with(pattern, "/") ? "*" : "") < 0)
		return -1;
	added = cJSON_AddItemToArray(filters, cJSON_CreateString(filter));
	free(filter);
	return added ? 0 : -1;
}

// Unlike aws, excluding a directory by its bare name spares what it holds, as people expect.
bool filters_admit(const cJSON *filters, const char *name)
{
	const cJSON *filter;
	bool admitted = true;

	cJSON_ArrayForEach (filter, filters) {
		const char *text = cJSON_IsString(filter) ? filter->valuestring : "";
		bool include = *text == '+';

		if (*text &&
		    fnmatch(text + 1, name, FNM_NOESCAPE | (include ? 0 : FNM_LEADING_DIR)) == 0)
			admitted = include;
	}
	return admitted;
}

bool filters_prune(const cJSON *filters, const char *directory)
{
	const cJSON *filter;

	cJSON_ArrayForEach (filter, filters)
		if (cJSON_IsString(filter) && *filter->valuestring == '+')
			return false;
	return !filters_admit(filters, directory);
}
