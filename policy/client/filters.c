// SPDX-License-Identifier: MIT
#include "policy/client/filters.h"

#include "common/text.h"

#include <fnmatch.h>
#include <limits.h>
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

int filters_include_exactly(cJSON *filters, const char *name, bool with_contents)
{
	char buffer[3 * PATH_MAX + 2];
	struct text pattern = TEXT_OVER(buffer);

	// Filters have no backslash, so a sign is made plain by brackets.
	for (; *name; name++) {
		bool is_sign = strchr("*?[", *name);

		text_add(&pattern, is_sign ? "[" : "");
		text_add_char(&pattern, *name);
		text_add(&pattern, is_sign ? "]" : "");
	}
	if (filters_add(filters, true, buffer) < 0)
		return -1;
	text_add(&pattern, "/");
	return with_contents ? filters_add(filters, true, buffer) : 0;
}

int filters_exclude_anywhere(cJSON *filters, const char *pattern)
{
	char *deeper;
	int result;

	if (*pattern == '/' || text_starts_with(pattern, "./"))
		return filters_add(filters, false, pattern + (*pattern == '/'));
	if (asprintf(&deeper, "*/%s", pattern) < 0)
		return -1;
	result =
		filters_add(filters, false, pattern) < 0 ? -1 : filters_add(filters, false, deeper);
	free(deeper);
	return result;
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
		if (cJSON_IsString(filter) && *filter->valuestring == '+' &&
		    strpbrk(filter->valuestring, "/*?["))
			return false;
	return !filters_admit(filters, directory);
}
