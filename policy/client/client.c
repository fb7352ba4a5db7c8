// SPDX-License-Identifier: MIT
#include "policy/client/client.h"

#include "autoconfig.h"
#include "backends/trash/keep/store.h"
#include "common/installed.h"
#include "common/path.h"
#include "common/sys.h"
#include "policy/client/local.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOCKET_NAME_SIZE 32

struct client {
	const struct settings *settings;
	int socket;
	pid_t gate; // our own child, or 0
};

static const char *socket_name(char name[SOCKET_NAME_SIZE], const struct settings *settings)
{
	char id[ID_SIZE];

	snprintf(name, SOCKET_NAME_SIZE, "broker-%s", id_format(id, settings->broker));
	return name;
}

// By way of the open directory, since an address holds only 107 bytes. Closes the directory.
static int use_socket(const struct settings *settings, int directory, bool listening)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *generic = (const struct sockaddr *)&address;
	char link[FD_PATH_SIZE], name[SOCKET_NAME_SIZE];
	int fd = directory < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), result = -1;

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s", path_of_fd(link, directory),
		 socket_name(name, settings));
	if (fd >= 0 && !listening)
		result = connect(fd, generic, sizeof(address));
	else if (fd >= 0 && bind(fd, generic, sizeof(address)) == 0 &&
		 sys_chmod(directory, name, S_IRUSR | S_IWUSR) == 0)
		result = listen(fd, SOMAXCONN);
	sys_close(directory);
	if (result < 0)
		sys_close(fd);
	return result < 0 ? -1 : fd;
}

int client_listen_as_broker(const struct settings *settings)
{
	return use_socket(settings, store_open_home(settings->data), true);
}

int client_connect_to_broker(const struct settings *settings)
{
	return use_socket(settings, sys_open(AT_FDCWD, settings->data, O_PATH, 0), false);
}

void client_remove_broker(const struct settings *settings)
{
	int directory = sys_open(AT_FDCWD, settings->data, O_PATH, 0);
	char name[SOCKET_NAME_SIZE];

	sys_unlink(directory, socket_name(name, settings), 0);
	sys_close(directory);
}

static int start_own_gate(struct client *client)
{
	char library[PATH_MAX], program[PATH_MAX], encoded[SETTINGS_SIZE];
	struct text path = TEXT_OVER(program), settings = TEXT_OVER(encoded);
	const char *argv[] = { "belay-gate", "serve", encoded, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (!realpath(client->settings->library, library) ||
	    installed_find(&path, PART_GATE, PART_LIBRARY, library) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	settings_encode(client->settings, &settings);
	client->socket = ends[0];
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	errno = posix_spawn(&client->gate, program, &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	sys_close(ends[1]);
	return errno ? -1 : 0;
}

int client_check_built(struct fault *fault)
{
	if (WITH_REMOTE)
		return 0;
	return fault_set(
		fault, FAULT_NOT_BUILT,
		"this belay was built with --disable-remote, so it reaches no S3, FDS, FTP or "
		"SSH server; the user can install a full build");
}

struct client *client_open(const struct settings *settings, struct fault *fault)
{
	struct client *client;

	if (client_check_built(fault) < 0)
		return NULL;
	client = malloc(sizeof(*client));
	if (!client) {
		fault_errno(fault, "cannot reach the gate");
		return NULL;
	}
	*client = (struct client){ settings, -1, 0 };
	if (settings->broker) {
		client->socket = client_connect_to_broker(settings);
		if (client->socket >= 0)
			return client;
		fault_set(
			fault, FAULT_NETWORK,
			"cannot reach this run's broker (%s): a sandbox may be blocking Unix sockets; "
			"otherwise ask the user to start a new run",
			strerror(errno));
	} else if (start_own_gate(client) == 0) {
		return client;
	} else {
		fault_errno(fault, "cannot start belay-gate");
	}
	client_close(client);
	return NULL;
}

void client_close(struct client *client)
{
	if (!client)
		return;
	sys_close(client->socket);
	while (client->gate > 0 && waitpid(client->gate, NULL, 0) < 0 && errno == EINTR)
		continue;
	free(client);
}

void client_cancel(struct client *client)
{
	shutdown(client->socket, SHUT_WR);
}

// Returns the message that ends the request, or NULL.
static cJSON *converse(struct client *client, const struct call_to_gate *call, struct local *locals,
		       size_t count)
{
	cJSON *message;
	int fd;

	while ((message = wire_receive(client->socket, &fd))) {
		sys_close(fd);
		if (wire_member(message, "ask")) {
			size_t operand = MIN(wire_count(message, "operand"), count - 1);
			cJSON *reply = local_answer(&locals[operand], message, &fd);

			wire_send(client->socket, reply, fd);
			sys_close(fd);
		} else if (!wire_member(message, "event")) {
			return message;
		} else if (call->observer) {
			call->observer(message, call->context);
		}
		cJSON_Delete(message);
	}
	return NULL;
}

// One for each request of a batch, or else for the call itself.
static struct local *make_locals(const struct client *client, const cJSON *arguments, size_t *count)
{
	const cJSON *requests = wire_member(arguments, "requests"),
		    *request = requests ? requests->child : NULL;
	struct local *locals;

	*count = (size_t)MAX(cJSON_GetArraySize(requests), 1);
	locals = calloc(*count, sizeof(*locals));
	for (size_t i = 0; locals && i < *count; i++) {
		if (request) {
			arguments = wire_member(request, "arguments");
			request = request->next;
		}
		locals[i] = (struct local){ client->settings, wire_string(arguments, "local_path"),
					    wire_flag(arguments, "stream"), .spool = -1 };
	}
	return locals;
}

cJSON *client_call(struct client *client, const struct call_to_gate *call, struct fault *fault)
{
	size_t count;
	struct local *locals = make_locals(client, call->arguments, &count);
	cJSON *message, *result = NULL;

	if (!locals) {
		fault_errno(fault, "cannot reach the gate");
		return NULL;
	}
	message = cJSON_CreateObject();
	cJSON_AddStringToObject(message, "operation", call->operation);
	cJSON_AddItemToObject(message, "arguments", cJSON_Duplicate(call->arguments, true));
	cJSON_AddBoolToObject(message, "confirmed", call->confirmed);
	cJSON_AddBoolToObject(message, "prompts", call->prompts);
	cJSON_AddItemToObject(message, "answer", cJSON_Duplicate(call->answer, true));
	if (call->series)
		cJSON_AddStringToObject(message, "series", call->series);
	// A gate that will not serve says why before it reads anything.
	wire_send(client->socket, message, -1);
	message = converse(client, call, locals, count);
	if (!message)
		fault_set(
			fault, FAULT_IO_ERROR,
			"the gate ended without an answer; look at what is there before trying again");
	else if (!wire_to_fault(message, fault))
		result = cJSON_DetachItemFromObjectCaseSensitive(message, "result");
	// The gate has gone on with a background job, and is not to be waited for.
	if (strcmp(wire_string(result, "ending"), "running") == 0)
		client->gate = 0;
	cJSON_Delete(message);
	for (size_t i = 0; i < count; i++)
		local_clear(&locals[i]);
	free(locals);
	return result;
}
