// SPDX-License-Identifier: MIT
#include "cli/run/environment.h"

#include "backends/trash/keep/environment.h"
#include "common/path.h"
#include "common/shown.h"

#include <stdio.h>
#include <unistd.h>

enum status guarded_environment(const struct context *context,
				int (*use)(char *const envp[], void *data), void *data)
{
	const struct environment_guard guard = { .library = context->settings.preload,
						 .settings = context->assignment,
						 .path = &context->settings };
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
	return (enum status)environment_with_guard(environ, &guard, use, data);
}
