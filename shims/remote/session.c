// SPDX-License-Identifier: MIT
#include "shims/remote/session.h"

#include "backends/trash/shim.h"
#include "common/shown.h"
#include "common/sys.h"
#include "shims/remote/print.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct client *interruptible;
static volatile sig_atomic_t interruption;

// The gate then clears up on the server and answers. A second signal does not wait for that.
static void interrupt(int number)
{
	int saved = errno;

	interruption = number;
	client_cancel(interruptible);
	errno = saved;
}

static void catch_interruptions(struct client *client)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction catching = { .sa_handler = interrupt, .sa_flags = (int)SA_RESETHAND },
			 before;

	interruptible = client;
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(numbers[i], &catching, NULL);
}

// The job's own process stays the one that opens local files, under the caller's guard.
static int fork_for_job(struct session *session)
{
	int ends[2], status;
	char begun;
	pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();

	if (child < 0)
		return fault_errno(&session->fault, "cannot go to the background");
	sys_close(ends[child == 0 ? 0 : 1]);
	if (child == 0) {
		session->parent = ends[1];
		return 0;
	}
	if (read(ends[0], &begun, 1) == 1)
		_exit(0);
	_exit(waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

static void detach(struct session *session, const char *job)
{
	int null = sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0);

	if (session->words->json) {
		printf("{\"job\":\"%s\"}\n", job);
	} else {
		puts(job);
		fflush(stdout);
		fprintf(stderr, "%s: running as a job; see `belay jobs`, or `belay jobs wait %s`\n",
			session->words->scheme, job);
	}
	fflush(stdout);
	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	sys_close(null);
	sys_write_all(session->parent, "", 1);
	sys_close(session->parent);
	session->parent = -1;
}

static void show_progress(struct session *session, const cJSON *event)
{
	uint64_t bytes = wire_count(event, "bytes"), total = wire_count(event, "total_bytes");
	double seconds = (double)(sys_uptime() - session->started) / NS_PER_SECOND;

	if (session->words->quiet || !isatty(STDERR_FILENO))
		return;
	fprintf(stderr, "\r\033[K%3.0f%%  %s of %s  %s/s",
		bytes < total ? 100.0 * (double)bytes / (double)total : 100.0, shown_size(bytes),
		shown_size(total),
		shown_size(seconds > 0.05 ? (uint64_t)((double)bytes / seconds) : 0));
	if (wire_count(event, "total_files") > 1)
		fprintf(stderr, "  %.0f of %s", (double)wire_count(event, "files"),
			shown_count(wire_count(event, "total_files"), "file"));
	session->showing_progress = true;
}

static void observe(const cJSON *event, void *context)
{
	struct session *session = context;
	const char *kind = wire_string(event, "event");

	if (strcmp(kind, "waiting") == 0) {
		fprintf(stderr,
			"%s: waiting for approval to %s. %s The user can give it with: belay approve %s\n",
			session->words->scheme, wire_string(event, "summary"),
			wire_string(event, "undo"), wire_string(event, "id"));
	} else if (strcmp(kind, "job") == 0) {
		session->started = sys_uptime();
		if (session->parent >= 0)
			detach(session, wire_string(event, "id"));
	} else if (strcmp(kind, "progress") == 0) {
		show_progress(session, event);
	}
}

int session_open(struct session *session, const struct words *words)
{
	const struct settings *settings = shim_settings();

	*session = (struct session){ words, .parent = -1 };
	if (!settings)
		return fault_set(&session->fault, FAULT_BAD_CONFIG,
				 "cannot get belay's settings; run `belay check`");
	if (words->background && fork_for_job(session) < 0)
		return -1;
	session->client = client_open(settings, &session->fault);
	if (!session->client)
		return -1;
	catch_interruptions(session->client);
	return 0;
}

cJSON *session_call(struct session *session, const char *operation, const cJSON *arguments)
{
	const struct call_to_gate call = { operation, arguments, .observer = observe,
					   .context = session };
	cJSON *result;

	fflush(stdout);
	result = client_call(session->client, &call, &session->fault);
	if (session->showing_progress)
		fputs("\r\033[K", stderr);
	session->showing_progress = false;
	return result;
}

int session_close(struct session *session)
{
	sigset_t all;

	// The gate's words tell how far it got.
	if (interruption)
		fault_set(&session->fault, FAULT_CANCELLED, "%s",
			  session->fault.code ? session->fault.message : "interrupted");
	if (fflush(stdout) != 0 && !session->fault.code)
		fault_errno(&session->fault, "cannot write the output");
	if (session->fault.code)
		print_fault(session->words, &session->fault);
	// The handler must not outlive the client.
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	client_close(session->client);
	if (interruption) {
		raise(interruption);
		sigdelset(&all, interruption);
		sigprocmask(SIG_SETMASK, &all, NULL);
	}
	return fault_exit_status(session->fault.code);
}
