// SPDX-License-Identifier: MIT
#include "backends/trash/keep/environment.h"
#include "backends/trash/keep/secret-variables.h"
#include "cli/commands/command.h"
#include "cli/run/auto-gc.h"
#include "cli/run/broker.h"
#include "cli/run/environment.h"
#include "cli/run/settler.h"
#include "common/path.h"
#include "common/proc.h"
#include "common/shown.h"
#include "common/sys.h"

#include <ctype.h>
#include <errno.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <unistd.h>

struct dialect {
	const char *export;
	char equals;
	const char *quote; // a single quote within single quotes
	const char *backslash;
	const char *unset;
	const char *epilogue;
};

// A shell that has run rm before remembers where it was.
static const struct dialect posix = { "export", '=',     "'\\''",
				      "\\",     "unset", "hash -r 2>/dev/null || true\n" };
// `set -e` would erase a universal variable for good. An empty one that is not exported masks it.
static const struct dialect fish = { "set -gx", ' ', "\\'", "\\\\", "set -gu", "" };

struct script {
	const struct dialect *dialect;
	struct config_list before; // the shell's environment
};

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

// False if a shell cannot name the variable.
static bool name_of(char name[NAME_MAX + 1], const char *assignment)
{
	return sscanf(assignment, "%255[A-Za-z0-9_]", name) == 1 &&
	       assignment[strlen(name)] == '=' && !isdigit((unsigned char)*name);
}

static bool was_inherited(const struct script *script, const char *assignment)
{
	for (size_t i = 0; i < script->before.count; i++)
		if (strcmp(script->before.items[i], assignment) == 0)
			return true;
	return false;
}

// The guard's own variables are printed even if they are unchanged.
static int print_script(char *const envp[], void *context)
{
	static const char *const guards[] = { SETTINGS_VARIABLE, "LD_PRELOAD", "ASAN_OPTIONS",
					      "PATH" };
	const struct script *script = context;
	char name[NAME_MAX + 1];

	for (size_t i = 0; i < script->before.count; i++)
		if (name_of(name, script->before.items[i]) && !getenv(name))
			printf("%s %s;\n", script->dialect->unset, name);
	for (char *const *variable = envp; *variable; variable++) {
		bool wanted = !was_inherited(script, *variable);

		if (!name_of(name, *variable))
			continue;
		for (size_t i = 0; i < COUNT_OF(guards); i++)
			wanted |= strcmp(name, guards[i]) == 0;
		if (wanted)
			print_assignment(script->dialect, name, *variable + strlen(name) + 1);
	}
	fputs(script->dialect->epilogue, stdout);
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

// The library asks through a child of its program. After a vfork, the answer is the parent's too.
static pid_t find_asker(void)
{
	pid_t pid = proc_parent(getppid()), parent = proc_parent(pid);

	return SYS(kcmp, pid, parent, KCMP_VM) == 0 ? parent : pid;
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

// The gate needs the credentials that the shell gives up, so then a broker keeps them.
static enum status guard_shell(struct context *context, const struct dialect *dialect)
{
	struct script script = { .dialect = dialect };
	enum status status = STATUS_DONE;
	pid_t shell = find_reader();
	bool has_secrets = false;

	for (char **variable = environ; *variable && status == STATUS_DONE; variable++) {
		has_secrets |= secret_variable(context->settings.secret_variables, *variable);
		if (config_list_add(&script.before, *variable) < 0)
			status = report_errno(errno, "cannot read the environment");
	}
	if (status == STATUS_DONE) {
		start_janitor(context, shell);
		if (has_secrets && !context->inside_run)
			broker_start(context, shell);
		status = guarded_environment(context, print_script, &script);
	}
	config_list_clear(&script.before);
	return status;
}

static enum status print_environment(struct context *context, const struct options *options)
{
	const char *shell = options->given[OPTION_SHELL];
	const struct dialect *dialect = dialect_of(shell ? path_name(shell) : "sh");

	if (options->given[OPTION_SETTINGS]) {
		start_janitor(context, find_asker());
		fputs(strchr(context->assignment, '=') + 1, stdout);
		return STATUS_DONE;
	}
	if (!dialect)
		return report_usage("env", "--shell takes sh, bash, zsh or fish, not %s",
				    shown(shell));
	return guard_shell(context, dialect);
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
