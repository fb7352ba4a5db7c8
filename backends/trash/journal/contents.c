// SPDX-License-Identifier: MIT
#include "backends/trash/journal/contents.h"

#include "backends/trash/journal/catalog.h"
#include "common/path.h"

struct search {
	const char *root;
	const struct criteria *criteria;
	int (*visit)(const struct kept *kept, void *context);
	void *context;
};

static bool meets(const struct kept *kept, const struct criteria *criteria)
{
	const char *path = criteria->path;

	return kept_is_content(kept) && kept->top == kept &&
	       (kept->precious || !criteria->notable) &&
	       (!path || path_within(kept->entry.path, path) ||
		(S_ISDIR(kept->entry.mode) && path_within(path, kept->entry.path)));
}

static int search_operation(struct operation *operation, void *context)
{
	const struct search *search = context;
	int result;

	if (search->criteria->notable && operation->summary.held == 0)
		return 0;
	result = operation_complete(search->root, operation) < 0 ? -1 : operation_fold(operation);
	for (size_t i = operation->count; result == 0 && i-- > 0;)
		if (meets(&operation->entries[i], search->criteria))
			result = search->visit(&operation->entries[i], search->context);
	return result;
}

int contents_each(const char *root, const struct criteria *criteria,
		  int (*visit)(const struct kept *kept, void *context), void *context)
{
	return catalog_search(root, criteria, search_operation,
			      &(struct search){ root, criteria, visit, context });
}
