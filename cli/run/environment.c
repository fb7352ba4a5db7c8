// SPDX-License-Identifier: MIT
#include "cli/run/environment.h"

#include "backends/trash/keep/environment.h"
#include "common/path.h"
#include "common/shown.h"
#include "policy/rules/rules.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static int put_first(const char *directory)
{
	const char *path = getenv("PATH");
	char *longer;
	int result;

	if (!path)
		path = DEFAULT_PATH;
	if (asprintf(&longer, "%s%s%s", directory, *path ? ":" : "", path) < 0)
		return -1;
	result = setenv("PATH", longer, 1);
	free(longer);
	return result;
}

// Someone who only wants the trash keeps their own ftp.
static int put_shims_first(const struct context *context, const char *shims)
{
	const char *path = getenv("PATH");
	bool present = path && text_starts_with(path, shims) && path[strlen(shims)] == ':';
	int result = 0;

	for (enum storage_kind kind = 0; kind < STORAGE_KIND_COUNT && result == 0; kind++) {
		char directory[PATH_MAX + 16];

		snprintf(directory, sizeof(directory), "%s/remote-%s", shims, rules_scheme(kind));
		if (context->config->has_kind[kind] && !(present && strstr(path, directory))) {
			result = put_first(directory);
			present = false;
		}
	}
	return result == 0 && !present ? put_first(shims) : result;
}

enum status guarded_environment(const struct context *context,
				int (*use)(char *const envp[], void *data), void *data)
{
	const struct environment_guard guard = { .library = context->settings.preload,
						 .settings = context->assignment };
	const char *library = context->settings.library;
	bool linked = strchr(context->shims, ':');
	char link[PATH_MAX];

	snprintf(link, sizeof(link), "%.*s/" SHIMS_LINK, (int)path_dir_length(library), library);
	// The dynamic loader would skip the library, and the command would run unguarded.
	if (strpbrk(library, UNFIT_FOR_PRELOAD) || (linked && access(link, X_OK) < 0))
		return report(
			FAULT_BAD_INSTALL,
			"LD_PRELOAD and PATH cannot name the parts of %s; install belay, or set "
			"XDG_RUNTIME_DIR, where the path has no space, colon or dollar sign",
			shown(context->program));
	if (put_shims_first(context, linked ? link : context->shims) < 0)
		return report_errno(errno, "cannot set PATH");
	return (enum status)environment_with_guard(environ, &guard, use, data);
}
