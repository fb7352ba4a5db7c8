// SPDX-License-Identifier: MIT
#include "cli/commands/command.h"
#include "cli/web/server.h"
#include "common/shown.h"
#include "common/sys.h"

#include <signal.h>
#include <sys/prctl.h>

// Blocks the signals that end the server, but not one that the caller wants ignored.
static void hold_signals(sigset_t *ending)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction action;

	sigemptyset(ending);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(ending, numbers[i]);
	pthread_sigmask(SIG_BLOCK, ending, NULL);
}

static enum status serve(const struct context *context, uint16_t port, int terminal)
{
	struct server server;
	enum status status;
	sigset_t ending;
	int number;

	// Keeps the token out of core files, and from other processes of this user.
	prctl(PR_SET_DUMPABLE, 0);
	hold_signals(&ending);
	status = server_start(&server, context, port);
	if (status != STATUS_DONE)
		return status;
	dprintf(terminal,
		"Open this link in a browser:\n\n    http://127.0.0.1:%u/#token=%s\n\n"
		"Whoever has it can empty the trash and approve requests, so keep it from agents.\nCtrl-C stops the server.\n",
		server.access.port, server.access.token);
	sigwait(&ending, &number);
	// An undo that is under way may finish, unless a second signal comes.
	pthread_sigmask(SIG_UNBLOCK, &ending, NULL);
	if (server.service.total > 0)
		dprintf(terminal, "\nFinishing the change that is under way...\n");
	server_stop(&server);
	return STATUS_DONE;
}

static enum status run_web(struct context *context, const struct options *options)
{
	const char *word = options->given[OPTION_PORT];
	enum status status = context_require_outside(context, "web");
	uint64_t port = 0;
	int terminal;

	if (status != STATUS_DONE)
		return status;
	if (word && (!text_to_number(word, 10, &port) || port > UINT16_MAX))
		return report_usage("web", "--port takes a number up to 65535, not %s",
				    shown(word));
	// Not standard output, which may lead to a log or to an agent.
	terminal = sys_open(AT_FDCWD, "/dev/tty", O_WRONLY, 0);
	if (terminal < 0)
		return report_usage(
			"web",
			"the link is shown only on a terminal, and there is none; run this in one (with ssh, add -t)");
	status = serve(context, (uint16_t)port, terminal);
	sys_close(terminal);
	return status;
}

const struct command belay_web = {
	.name = "web",
	.synopsis = "[--port PORT]",
	.summary = "Look through the trash, undo and approve, in a browser",
	.help = "  --port PORT     listen there, on 127.0.0.1; any free port unless told\n"
		"\nThe link is shown only on the terminal. Refused inside a run.\n"
		"\nExample:\n  belay web\n",
	.takes = TAKES(PORT),
	.run = run_web,
};
