// SPDX-License-Identifier: MIT
#include "cli/agents/launch.h"
#include "cli/commands/command.h"
#include "cli/run/auto-gc.h"
#include "cli/run/broker.h"
#include "cli/run/environment.h"
#include "cli/run/launch.h"
#include "cli/run/settler.h"
#include "cli/supervisor/supervisor.h"
#include "common/message.h"
#include "common/sys.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct run {
	const struct context *context;
	char *const *argv;
	bool supervised; // by this run's own reaper
};

static void prepare(int channel, void *data)
{
	const struct run *run = data;

	settler_enter();
	if (run->supervised && supervisor_attach(&run->context->settings, channel) < 0)
		fprintf(stderr,
			"belay: the supervisor cannot run here (%s), so static programs are not "
			"guarded; `belay doctor` tells more\n",
			strerror(errno));
}

static void start(int channel, void *data)
{
	const struct run *run = data;

	settler_start();
	broker_hold(&run->context->settings);
	if (run->supervised)
		supervisor_start(&run->context->settings, channel);
	else
		sys_close(channel);
	auto_gc_start();
}

static void finish(void *data)
{
	(void)data;
	supervisor_settle();
	settler_flush();
	auto_gc_finish();
}

static void leave(void *data)
{
	const struct run *run = data;

	if (!run->context->inside_run)
		agents_clean_up(&run->context->settings);
	supervisor_settle();
	settler_leave();
	auto_gc_leave();
}

static void conclude(void *data)
{
	const struct run *run = data;
	// The front has let go of standard error, so that its reader sees the command close it.
	int terminal = sys_open(AT_FDCWD, "/dev/tty", O_WRONLY | O_NOCTTY, 0);

	if (terminal >= 0 && dup2(terminal, STDERR_FILENO) >= 0)
		status_note_losses(&run->context->settings);
}

static int launch_run(char *const envp[], void *data)
{
	const struct run *run = data;
	// A run inside another is a part of it, and that one has the last word.
	bool concludes = !run->context->inside_run && isatty(STDERR_FILENO);

	message_note_stderr();
	auto_gc_prepare(run->context);
	launch(run->argv, envp,
	       &(struct launch_hooks){ prepare, start, finish, leave, data,
				       concludes ? conclude : NULL });
	return (int)report_errno(errno, "cannot start the command");
}

static enum status run_guarded(struct context *context, const struct options *options)
{
	const char *shell = getenv("SHELL");
	const char *users_shell[] = { shell && *shell ? shell : "/bin/sh", NULL };
	struct run run = {
		.context = context,
		.argv = options->operand_count ? options->operands : (char *const *)users_shell,
		.supervised = !options->given[OPTION_PRELOAD_ONLY] && !sys_supervised(),
	};

	run.argv = agents_wrap_command(context, run.argv);
	if (!run.argv)
		return report_errno(errno, "cannot start the command");
	settler_prepare(context);
	broker_start(context, getpid());
	return guarded_environment(context, launch_run, &run);
}

const struct command belay_run = {
	.name = "run",
	.synopsis = "[--preload-only] [--config FILE] [--] [COMMAND...]",
	.summary = "Run a command, or your shell, and keep whatever it destroys",
	.help = "  --preload-only  guard with libbelay.so alone: sudo works, static programs are missed\n"
		"  --config FILE   read FILE instead of ~/.config/belay/belay.ini\n"
		"\nExample:\n  belay run -- git clean -fdx\n",
	.takes = TAKES(PRELOAD_ONLY) | TAKES_COMMAND,
	.most_operands = ANY_NUMBER,
	.run = run_guarded,
};
