// SPDX-License-Identifier: MIT
// belay-gate: the one program that loads libcurl and reads credentials. belay starts it, with a
// socket as standard input:
//
//   belay-gate serve SETTINGS    for one client, outside `belay run`
//   belay-gate broker SETTINGS   for a whole run; descriptor 3 tells when that has ended, and
//                                descriptor 4 may be its S3 endpoint
#include "backends/trash/keep/environment.h"
#include "common/message.h"
#include "common/sys.h"
#include "policy/client/client.h"
#include "policy/client/endpoint-address.h"
#include "policy/client/grants.h"
#include "policy/gate/endpoint/endpoint.h"
#include "policy/gate/gate.h"

#include <curl/curl.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define RUN_PIDFD 3

static struct gate gate;
static atomic_uint clients;
static int departures; // an eventfd

// /proc shows the environment that a process began with, to root whatever else is done.
static int hide_environment(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	for (char **variable = environ; *variable; variable++) {
		char *copy = strdup(*variable);

		if (!copy)
			return -1;
		explicit_bzero(*variable, strlen(*variable));
		*variable = copy;
	}
	return 0;
}

// The client decides when to stop. Descriptors of its own must not be held open here.
static int detach(void)
{
	int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, ENDPOINT_LISTENER + 1),
	    null = sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0);
	sigset_t none;

	setsid();
	message_note_stderr();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	fcntl(RUN_PIDFD, F_SETFD, FD_CLOEXEC);
	fcntl(ENDPOINT_LISTENER, F_SETFD, FD_CLOEXEC);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		sys_close(null);
	sys_lift_limits();
	gate.project = getcwd(NULL, 0);
	return chdir("/") < 0 ? -1 : socket;
}

static void *serve_client(void *argument)
{
	int socket = (int)(intptr_t)argument;

	gate_serve(&gate, socket);
	sys_close(socket);
	clients--;
	eventfd_write(departures, 1);
	return NULL;
}

static void admit(int listener)
{
	int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	pthread_t thread;

	if (socket < 0) {
		// Out of descriptors, most likely, until some client leaves.
		poll(NULL, 0, 10);
		return;
	}
	clients++;
	if (pthread_create(&thread, NULL, serve_client, (void *)(intptr_t)socket) == 0) {
		pthread_detach(thread);
	} else {
		clients--;
		sys_close(socket);
	}
}

// The run's reaper is a client that never speaks, so a daemon left behind keeps its broker.
static void broker(int listener)
{
	struct pollfd watched[] = { { listener, POLLIN, 0 },
				    { departures, POLLIN, 0 },
				    { RUN_PIDFD, POLLIN, 0 },
				    { getenv(ENDPOINT_VARIABLE) ? ENDPOINT_LISTENER : -1, POLLIN,
				      0 } };
	eventfd_t count;

	while (poll(watched, COUNT_OF(watched), -1) >= 0 || errno == EINTR) {
		if (watched[1].revents)
			eventfd_read(departures, &count);
		if (watched[2].revents)
			watched[2].fd = -1;
		// Most runs never use the endpoint, so it starts at its first connection.
		if (watched[3].revents) {
			watched[3].fd = -1;
			if (endpoint_start(&gate, ENDPOINT_LISTENER) < 0)
				shutdown(ENDPOINT_LISTENER, SHUT_RDWR);
		}
		if (watched[0].revents)
			admit(listener);
		else if (watched[2].fd < 0 && clients == 0)
			break;
	}
	client_remove_broker(gate.settings);
	endpoint_remove_files(gate.settings);
	endpoint_stop();
	cJSON_Delete(grants_list(gate.settings->data));
}

// Inside a run only the run's own settings count, and under the supervisor only its broker.
static int read_settings(struct settings *settings, const char *given, bool as_broker,
			 struct fault *fault)
{
	static char storage[SETTINGS_SIZE];
	const char *inherited = getenv(SETTINGS_VARIABLE);
	bool inside = inherited && settings_decode(settings, inherited, storage) == 0;

	gate.serves_user = !as_broker && !inside && !environment_preloads(environ);
	if (sys_supervised() || (inside && settings->broker))
		return fault_set(
			fault, FAULT_DENIED,
			"this run has no broker to reach remotes through; once belay.ini has a "
			"remote section, the user can start a new run");
	if ((as_broker || !inside) && settings_decode(settings, given, storage) < 0)
		return fault_set(fault, FAULT_USAGE, "belay-gate is started by belay itself");
	return 0;
}

int main(int argc, char **argv)
{
	static struct settings settings;
	bool as_broker = argc == 3 && strcmp(argv[1], "broker") == 0;
	struct fault fault;
	int socket;

	if (read_settings(&settings, argc == 3 ? argv[2] : "", as_broker, &fault) < 0) {
		if (wire_send(STDIN_FILENO, wire_from_fault(&fault), -1) < 0)
			fprintf(stderr, "belay-gate: %s\n", fault.message);
		return fault_exit_status(fault.code);
	}
	if (hide_environment() < 0 || (socket = detach()) < 0 ||
	    curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		return 1;
	gate.settings = &settings;
	gate.environment = environ;
	departures = eventfd(0, EFD_CLOEXEC);
	if (as_broker)
		broker(socket);
	else
		gate_serve(&gate, socket);
	// Warm connections need no goodbye.
	_exit(0);
}
