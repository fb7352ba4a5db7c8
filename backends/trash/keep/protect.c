// SPDX-License-Identifier: MIT
#include "backends/trash/keep/protect.h"

#include "backends/trash/keep/store.h"
#include "common/path.h"
#include "common/sys.h"

bool protect_covers(const struct settings *settings, const char *path)
{
	FOR_EACH_LISTED (own, settings->protect)
		if (path_within(path, own))
			return true;
	return store_is_on_path(path);
}

bool protect_has_inode(const struct settings *settings, const struct statx *status)
{
	struct statx own;

	FOR_EACH_LISTED (path, settings->protect)
		if (path_stat(path, &own) == 0 && sys_same_inode(&own, status))
			return true;
	return false;
}

bool protect_lies_below(const struct settings *settings, const char *path)
{
	FOR_EACH_LISTED (own, settings->protect)
		if (path_within(own, path))
			return true;
	return false;
}

bool protect_watches_name(const struct settings *settings, const char *name)
{
	FOR_EACH_LISTED (secret, settings->secrets)
		if (strcmp(path_name(secret), name) == 0)
			return true;
	// An empty name is what a path that ends in a slash gives.
	return !*name || strstr(settings->config, name) || text_ends_with(name, PROTECTED_SUFFIX);
}
