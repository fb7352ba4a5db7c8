// SPDX-License-Identifier: MIT
// The gate reads and writes this process's own descriptors, so no byte passes through here.
#include "autoconfig.h"
#include "common/duration.h"
#include "common/shown.h"
#include "common/sys.h"
#include "shims/remote/session.h"
#include "shims/ssh/invocation.h"
#include "shims/ssh/rsync.h"

#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#define OWN_FAILURE 255
#define SIGNAL_STATUS 128

static const char usage[] =
	"Usage: ssh [-nqTv] [--background] [--timeout TIME] [-o OPTION] [USER@]ALIAS[:ROOT] COMMAND...\n"
	"Runs a command on a host of belay.ini, if its rules allow that; with ROOT, in that root's folder.\n"
	"These work: | && || ; ~ NAME=value 2>&1 2>/dev/null, and cd and wildcards inside a root. Other\n"
	"shell syntax is refused, and so are terminals, forwarding and other identities. See belay-ssh(1).\n"
	"\n  --background    print a job's id, for `belay jobs log ID`, and let the command run on\n"
	"  --timeout TIME  end it after that long, such as 8h; more than usual needs approval\n"
	"\nExample:\n  ssh lab 'nvidia-smi | head'\n  ssh --background lab:work python3 train.py\n";

// Otherwise the socket to the gate could take the place of one.
static void fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0);
}

// The gate is in another session, so nothing would stop it from reading a terminal that belongs
// to another job.
static bool has_input(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);
	struct stat input, null;

	if (foreground > 0 && foreground != getpgrp())
		return false;
	return fstat(STDIN_FILENO, &input) < 0 || stat("/dev/null", &null) < 0 ||
	       !S_ISCHR(input.st_mode) || input.st_rdev != null.st_rdev;
}

static void print_list(const cJSON *host, const char *key, const char *label)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, wire_member(host, key))
		printf("  %-15s %s\n", label, shown(cJSON_IsString(item) ? item->valuestring : ""));
}

static void print_hosts(struct session *session)
{
	cJSON *no_arguments = cJSON_CreateObject(),
	      *result = session_call(session, "ssh_list_hosts", no_arguments);
	const cJSON *host;

	cJSON_ArrayForEach (host, wire_member(result, "hosts")) {
		printf("\n%s\n", wire_string(host, "host"));
		print_list(host, "auto", "allowed:");
		print_list(host, "allow", "needs approval:");
		print_list(host, "deny", "refused:");
		print_list(host, "env", "variable:");
		print_list(host, "roots", "root:");
	}
	cJSON_Delete(no_arguments);
	cJSON_Delete(result);
}

// As a shell would report it.
static int status_of_signal(const char *name)
{
	for (int number = 1; number < NSIG; number++)
		if (sigabbrev_np(number) && strcmp(sigabbrev_np(number), name) == 0)
			return SIGNAL_STATUS + number;
	return OWN_FAILURE;
}

static int status_of(const cJSON *result, const struct invocation *invocation)
{
	const char *signal = wire_string(result, "signal");

	if (wire_member(result, "exit_status"))
		return (int)MIN(wire_count(result, "exit_status"), OWN_FAILURE);
	if (strcmp(wire_string(result, "ending"), "output_closed") == 0)
		return SIGNAL_STATUS + SIGPIPE;
	if (*signal && !invocation->quiet)
		fprintf(stderr, "ssh: the command was ended by signal %s\n", shown(signal));
	return status_of_signal(signal);
}

static int announce_job(const cJSON *result, const struct invocation *invocation)
{
	const char *job = wire_string(result, "job");
	char limit[DURATION_SIZE];

	puts(job);
	fflush(stdout);
	if (!invocation->quiet)
		fprintf(stderr,
			"ssh: running as a job for up to %s; see `belay jobs log %s --follow`, or end it with `belay jobs cancel %s`\n",
			duration_format(limit, wire_count(result, "timeout")), job, job);
	return 0;
}

static int run(struct session *session, const struct invocation *invocation)
{
	cJSON *arguments = invocation_arguments(invocation), *result;
	bool sends_input = !invocation->no_input && has_input() &&
			   !(invocation->background && isatty(STDIN_FILENO));
	int status;

	cJSON_AddTrueToObject(arguments, "stream");
	cJSON_AddBoolToObject(arguments, "stream_stdin", sends_input);
	result = session_call(session, "ssh_exec", arguments);
	status = result && invocation->background ? announce_job(result, invocation)
						  : status_of(result, invocation);
	cJSON_Delete(result);
	cJSON_Delete(arguments);
	return status;
}

static int serve(const struct invocation *invocation)
{
	const struct words words = { .scheme = "ssh", .quiet = true };
	struct session session;
	int status = 0;

	if (invocation->help)
		fputs(usage, stdout);
	if (session_open(&session, &words) == 0) {
		if (invocation->help)
			print_hosts(&session);
		else
			status = run(&session, invocation);
	}
	// The help has been given, even if there is a reason why the hosts cannot be listed.
	return session_close(&session) == 0 || invocation->help ? status : OWN_FAILURE;
}

int main(int argc, char **argv)
{
	struct invocation invocation;
	struct fault fault = { 0 };
	int status = 0;

	fill_closed_streams();
	if (invocation_parse(&invocation, argc, argv, &fault) < 0 ||
	    (invocation.command && rsync_refuse(invocation.command, &fault) < 0)) {
		fprintf(stderr, "ssh: %s: %s\n", fault_name(fault.code), fault.message);
		status = OWN_FAILURE;
	} else if (invocation.version) {
		printf("ssh (belay) %s\n", PACKAGE_VERSION);
	} else {
		status = serve(&invocation);
	}
	invocation_clear(&invocation);
	return status;
}
