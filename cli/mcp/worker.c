// SPDX-License-Identifier: MIT
#include "cli/mcp/worker.h"

#include "common/sys.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define TO_SERVER (STDERR_FILENO + 1)

// A result goes out twice, as text and as structure, and clients drop a line of 10 MiB.
#define LARGEST_RESULT ((size_t)3 << 20)
#define CLIPPED_LENGTH ((size_t)128 << 10)

static void pass_on(const cJSON *event, void *context)
{
	(void)context;
	wire_send(TO_SERVER, cJSON_Duplicate(event, true), -1);
}

static void pass_on_and_outlive(const cJSON *event, void *context)
{
	if (strcmp(wire_string(event, "event"), "job") == 0)
		prctl(PR_SET_PDEATHSIG, 0);
	pass_on(event, context);
}

static bool is_too_large(const cJSON *result)
{
	char *text = cJSON_PrintUnformatted(result);
	bool large = !text || strlen(text) > LARGEST_RESULT;

	cJSON_free(text);
	return large;
}

static void clip_strings(cJSON *result)
{
	for (cJSON *member = result->child; member; member = member->next) {
		size_t length = CLIPPED_LENGTH;

		if (!cJSON_IsString(member) || strlen(member->valuestring) <= length)
			continue;
		while ((member->valuestring[length] & 0xc0) == 0x80)
			length--;
		member->valuestring[length] = '\0';
	}
	cJSON_AddStringToObject(result, "clipped", "each text is cut to its first 128 KiB");
}

// A change has been made, so it must not read as a failure. A look can be taken again.
static cJSON *bounded(const struct signature *tool, cJSON *result, struct fault *fault)
{
	if (!result || !is_too_large(result))
		return result;
	if (tool->traits & TRAIT_CHANGES) {
		clip_strings(result);
		return result;
	}
	cJSON_Delete(result);
	fault_set(fault, FAULT_TOO_LARGE, "the result is over 3 MiB; ask for less at a time");
	return NULL;
}

// Neither end of the protocol stays within a tool's reach.
static int leave_protocol(int socket)
{
	int null = sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0);

	if (null < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(socket, TO_SERVER) < 0)
		return -1;
	closefrom(TO_SERVER + 1);
	return fcntl(TO_SERVER, F_SETFD, FD_CLOEXEC);
}

static int work(const struct context *context, struct tool_call *call, int socket, pid_t server)
{
	struct fault fault = { 0 };
	cJSON *result, *message;

	signal(SIGTERM, SIG_DFL);
	if (leave_protocol(socket) < 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 ||
	    getppid() != server)
		return EXIT_FAILURE;
	call->observer = call->tool->traits & TRAIT_JOB ? pass_on_and_outlive : pass_on;
	result = bounded(call->tool, tools_run(context, call, &fault), &fault);
	message = cJSON_CreateObject();
	cJSON_AddItemToObject(message, "outcome", result ? result : wire_from_fault(&fault));
	return wire_send(TO_SERVER, message, -1) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int worker_start(const struct context *context, struct tool_call call, pid_t *pid)
{
	pid_t server = getpid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*pid = fork();
	if (*pid == 0)
		exit(work(context, &call, ends[1], server));
	sys_close(ends[1]);
	if (*pid > 0)
		return ends[0];
	sys_close(ends[0]);
	return -1;
}
