// SPDX-License-Identifier: MIT
#include "backends/trash/journal/path-set.h"

#include "common/path.h"

#include <stdlib.h>
#include <string.h>

static int by_bytes(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int path_set_init(struct path_set *set, char *const *paths, size_t count)
{
	*set = (struct path_set){ .paths = calloc(count + 1, sizeof(*set->paths)) };
	if (!set->paths)
		return -1;
	for (size_t i = 0; i < count; i++)
		set->paths[i] = paths[i];
	qsort(set->paths, count, sizeof(*set->paths), by_bytes);
	for (size_t i = 0; i < count; i++)
		if (i == 0 || strcmp(set->paths[i], set->paths[set->count - 1]) != 0)
			set->paths[set->count++] = set->paths[i];
	return 0;
}

// The first member that begins with these bytes, or NULL.
static const char *const *find_first(const struct path_set *set, const char *start, size_t length)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strncmp(set->paths[middle], start, length) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < set->count && strncmp(set->paths[low], start, length) == 0 ? &set->paths[low]
										: NULL;
}

int path_set_each_near(const struct path_set *set, const char *path, path_visit *visit,
		       void *context)
{
	const char *const *member, *const *end = set->paths + set->count;
	size_t length = strlen(path);
	int result = 0;

	// The directories above it, each with and without a final slash.
	for (size_t at = 1; at < length && result == 0; at++) {
		if (path[at] != '/' && path[at - 1] != '/')
			continue;
		member = find_first(set, path, at);
		if (!member)
			return 0;
		if (!(*member)[at])
			result = visit(member, context);
	}
	member = find_first(set, path, length);
	for (; member && member < end && result == 0 && strncmp(*member, path, length) == 0;
	     member++)
		if (path_within(*member, path))
			result = visit(member, context);
	return result;
}

int path_stop(const char *const *member, void *context)
{
	(void)member, (void)context;
	return 1;
}
