// SPDX-License-Identifier: MIT
#include "preload/launch.h"

#include "backends/trash/keep/environment.h"
#include "backends/trash/keep/process.h"
#include "common/clients.h"
#include "common/path.h"
#include "common/sys.h"

#include <alloca.h>
#include <unistd.h>

// A client also runs itself under other names, as Claude Code does for rg.
static bool needs_launcher(const char *path, char *const argv[], char *const envp[])
{
	const char *name, *launched;

	if (!path || !sys_can_read(path))
		return false;
	name = path_name(path);
	if (!clients_find(name) && strcmp(name, TMUX_PROGRAM) != 0)
		return false;
	launched = environment_find(envp, LAUNCHED_VARIABLE);
	return argv && argv[0] && strcmp(path_name(argv[0]), name) == 0 &&
	       !(launched && strcmp(launched, name) == 0);
}

// Apart, so that other programs' starts need no such buffer on the stack.
__attribute__((noinline)) static int redirect(const char *belay, const char *path, bool search,
					      char *const argv[], launch_starter *start,
					      void *context)
{
	char buffer[PATH_MAX];
	struct text found = TEXT_OVER(buffer);
	const char **longer;
	size_t count = 0;

	if (search && !strchr(path, '/'))
		path_search(&found, environment_find(environ, "PATH"), path);
	else if (path_is_program(path))
		text_add(&found, path);
	// The caller may be trying each directory in turn, and must see the call fail.
	if (found.length == 0 || !path_is_program(belay))
		return start(path, argv, context);
	while (argv[count])
		count++;
	longer = alloca((count + 3) * sizeof(*longer));
	longer[0] = belay;
	longer[1] = "launch";
	longer[2] = buffer;
	memcpy(longer + 3, argv + 1, count * sizeof(*longer));
	return start(belay, (char *const *)longer, context);
}

int launch_redirect(const char *path, bool search, char *const argv[], char *const envp[],
		    launch_starter *start, void *context)
{
	const struct settings *settings = process_settings();

	if (settings && needs_launcher(path, argv, envp))
		return redirect(settings->program, path, search, argv, start, context);
	return start(path, argv, context);
}
