// SPDX-License-Identifier: MIT
#include "backends/trash/keep/environment.h"
#include "cli/commands/command.h"
#include "cli/run/auto-gc.h"
#include "cli/run/environment.h"
#include "cli/run/settler.h"
#include "common/path.h"
#include "common/proc.h"
#include "common/shown.h"
#include "common/sys.h"

#include <stdlib.h>
#include <unistd.h>

struct dialect {
	const char *export;
	char equals;
	const char *quote; // a single quote within single quotes
	const char *backslash;
	const char *epilogue;
};

// A shell that has run rm before remembers where it was.
static const struct dialect posix = { "export", '=', "'\\''", "\\",
				      "hash -r 2>/dev/null || true\n" };
static const struct dialect fish = { "set -gx", ' ', "\\'", "\\\\", "" };

static void print_assignment(const struct dialect *dialect, const char *name, const char *value)
{
	printf("%s %s%c'", dialect->export, name, dialect->equals);
	for (; *value; value++) {
		if (*value == '\'' || *value == '\\')
			fputs(*value == '\'' ? dialect->quote : dialect->backslash, stdout);
		else
			putchar(*value);
	}
	puts("';");
}

static int print_script(char *const envp[], void *dialect)
{
	static const char *const names[] = { SETTINGS_VARIABLE, "LD_PRELOAD", "ASAN_OPTIONS",
					     "PATH" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		print_assignment(dialect, names[i], environment_find(envp, names[i]));
	fputs(((const struct dialect *)dialect)->epilogue, stdout);
	return STATUS_DONE;
}

static const struct dialect *dialect_of(const char *shell)
{
	static const char *const posix_shells[] = { "sh", "bash", "zsh", "dash", "ksh", "ash" };

	for (size_t i = 0; i < COUNT_OF(posix_shells); i++)
		if (strcmp(shell, posix_shells[i]) == 0)
			return &posix;
	return strcmp(shell, "fish") == 0 ? &fish : NULL;
}

static bool writes_to(pid_t pid, const struct statx *pipe)
{
	struct statx status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/1", (int)pid);
	return sys_stat_following(AT_FDCWD, path, &status) == 0 && sys_same_inode(&status, pipe);
}

// The shell that reads the output, above any subshells and wrappers that only pass it on.
static pid_t find_reader(void)
{
	pid_t pid = getppid();
	struct statx output;

	if (sys_stat(STDOUT_FILENO, "", &output) == 0 && S_ISFIFO(output.stx_mode))
		while (pid > 0 && writes_to(pid, &output))
			pid = proc_parent(pid);
	return pid;
}

// A reaper waits for all its descendants, so none of them may wait for it.
static void start_janitor(struct context *context, pid_t owner)
{
	char path[64], program[PATH_MAX] = "";

	snprintf(path, sizeof(path), "/proc/%d/exe", (int)owner);
	sys_readlink(AT_FDCWD, path, program, sizeof(program));
	if (owner <= 0 || strcmp(program, context->program) == 0)
		return;
	settler_prepare(context);
	settler_detach(owner);
	auto_gc_detach(context, owner);
}

static enum status print_environment(struct context *context, const struct options *options)
{
	const char *shell = options->given[OPTION_SHELL];
	const struct dialect *dialect = dialect_of(shell ? path_name(shell) : "sh");

	if (options->given[OPTION_SETTINGS]) {
		// The library asks through a child of its program.
		start_janitor(context, proc_parent(getppid()));
		fputs(strchr(context->assignment, '=') + 1, stdout);
		return STATUS_DONE;
	}
	if (!dialect)
		return report_usage("env", "--shell takes sh, bash, zsh or fish, not %s",
				    shown(shell));
	start_janitor(context, find_reader());
	return guarded_environment(context, print_script, (void *)dialect);
}

const struct command belay_env = {
	.name = "env",
	.synopsis = "[--shell sh|bash|zsh|fish] [--config FILE]",
	.summary = "Print the variables that guard the programs a shell starts",
	.help = "  --shell NAME    write them for that shell; sh unless told\n"
		"  --config FILE   read FILE instead of ~/.config/belay/belay.ini\n"
		"\nThe shell's own redirections (> FILE) are guarded only in a shell started afterwards.\n"
		"\nExample:\n  eval \"$(belay env)\"\n  belay env --shell fish | source\n",
	.takes = TAKES(SHELL) | TAKES(SETTINGS),
	.run = print_environment,
};
