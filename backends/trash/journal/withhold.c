// SPDX-License-Identifier: MIT
#include "backends/trash/journal/withhold.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/keep/hidden.h"
#include "backends/trash/keep/secret-variables.h"
#include "common/path.h"
#include "common/sys.h"

#include <stdio.h>
#include <stdlib.h>

static const struct settings *withholding;

void withhold_begin(const struct settings *settings)
{
	withholding = settings->hides ? settings : NULL;
}

// Whether `path`, a part of the kept entry, is one of the listed paths, lies in one or holds one.
static bool touches_any(const char *root, const struct kept *kept, const char *path,
			const char *list)
{
	struct statx status;

	FOR_EACH_LISTED (secret, list)
		if (path_within(path, secret) ||
		    (path_within(secret, path) &&
		     blob_stat(root, kept, secret + strlen(kept->entry.path), &status) == 0))
			return true;
	return false;
}

bool withhold_entry(const char *root, const struct kept *kept, const char *inside)
{
	char *path;
	bool withheld;

	if (!withholding)
		return false;
	if (asprintf(&path, "%s%s", kept->entry.path, inside) < 0)
		return true;
	withheld = touches_any(root, kept, path, withholding->secrets) ||
		   touches_any(root, kept, path, withholding->key_dirs);
	free(path);
	return withheld;
}

bool withhold_contents(const struct kept *kept, const char *inside, int dirfd, const char *name)
{
	const char *old_name = path_name(*inside ? inside : kept->entry.path);
	struct statx status;
	bool withheld;
	char *text;

	if (!withholding || *old_name != '.' || secret_is_template(old_name) ||
	    sys_stat(dirfd, name, &status) < 0 || !S_ISREG(status.stx_mode) ||
	    status.stx_size >= SCRIPT_LIMIT)
		return false;
	text = malloc(status.stx_size + 1);
	withheld = !text || (sys_read_file(dirfd, name, text, status.stx_size + 1) > 0 &&
			     secret_variables_blank(withholding->secret_variables, text));
	free(text);
	return withheld;
}

bool withhold_file(int fd)
{
	return withholding && hidden_judge(withholding, fd) == HIDDEN_SECRET;
}
