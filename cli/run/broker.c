// SPDX-License-Identifier: MIT
#include "cli/run/broker.h"

#include "backends/trash/keep/record.h"
#include "cli/run/s3-clients.h"
#include "cli/run/secrets.h"
#include "cli/run/signer.h"
#include "common/installed.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/client/client.h"
#include "policy/client/endpoint-address.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUN_PIDFD 3

// Whichever descriptors the three have now, the gate gets them as 0, 3 and 4, and no others.
static void become_gate(const char *program, const char *settings, int listener, int run,
			int endpoint)
{
	const char *argv[] = { "belay-gate", "broker", settings, NULL };

	listener = fcntl(listener, F_DUPFD, ENDPOINT_LISTENER + 1);
	run = fcntl(run, F_DUPFD, ENDPOINT_LISTENER + 1);
	endpoint = fcntl(endpoint, F_DUPFD, ENDPOINT_LISTENER + 1);
	dup2(listener, STDIN_FILENO);
	dup2(run, RUN_PIDFD);
	dup2(endpoint, ENDPOINT_LISTENER);
	closefrom(ENDPOINT_LISTENER + (endpoint >= 0));
	setsid();
	execv(program, (char *const *)argv);
}

// As a grandchild, so that it is no child of the job.
static int start_gate(const struct context *context, pid_t owner, int endpoint)
{
	char program[PATH_MAX];
	struct text path = TEXT_OVER(program);
	int listener = -1, run = (int)SYS(pidfd_open, owner, 0);
	pid_t child = -1;

	if (run >= 0 && installed_find(&path, PART_GATE, PART_PROGRAM, context->program) == 0)
		listener = client_listen_as_broker(&context->settings);
	if (listener >= 0)
		child = fork();
	if (child == 0) {
		if (fork() == 0)
			become_gate(program, strchr(context->assignment, '=') + 1, listener, run,
				    endpoint);
		_exit(0);
	}
	sys_close(listener);
	sys_close(run);
	if (child > 0)
		waitpid(child, NULL, 0);
	return child < 0 ? -1 : 0;
}

// The trash must go on working if this fails: remote requests will say that they cannot get
// through.
static void start_broker(struct context *context, pid_t owner)
{
	struct settings brokered = context->settings;
	struct fault fault;
	int endpoint = -1;

	brokered.broker = TIME_TO_ID(sys_now());
	if (client_check_built(&fault) < 0) {
		report_fault(&fault);
		return;
	}
	unsetenv(ENDPOINT_VARIABLE);
	if (context->config->has_kind[STORAGE_S3]) {
		endpoint = endpoint_address_create();
		if (endpoint < 0)
			report_errno(errno, "cannot open the S3 endpoint on 127.0.0.1");
	}
	if (context_change(context, &brokered) < 0 || start_gate(context, owner, endpoint) < 0)
		report_errno(errno, "cannot start the broker in %s", shown(context->settings.data));
	sys_close(endpoint);
}

static void withhold_secrets(const struct context *context, pid_t owner)
{
	const struct config *config = context->config;
	const char *variable = getenv(AGENT_VARIABLE);
	char agent[PATH_MAX];

	snprintf(agent, sizeof(agent), "%s", variable ? variable : "");
	secrets_warn(context);
	secrets_wipe_variables(&context->settings);
	if (config->host_count > 0 && !secrets_exposes_variable(config, AGENT_VARIABLE))
		signer_start(&context->settings, owner, agent);
}

void broker_start(struct context *context, pid_t owner)
{
	const struct config *config = context->config;
	// A nested run's variables hold the outer run's throw-away keys.
	bool nested = context->settings.broker != 0;

	if (config->remote_error)
		fprintf(stderr,
			"belay: BAD_CONFIG: %s (until it is mended, every remote request is refused)\n",
			config->remote_error);
	if (context_has_remotes(context) && !context->settings.broker && !sys_supervised())
		start_broker(context, owner);
	if (!nested)
		withhold_secrets(context, owner);
	s3_clients_configure(context);
}

void broker_hold(const struct settings *settings)
{
	if (settings->broker)
		client_connect_to_broker(settings);
}
