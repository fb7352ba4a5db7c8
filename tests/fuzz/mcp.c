// SPDX-License-Identifier: MIT
// Input: a client's lines, in which TOKEN stands for that of the latest prompt. No tool is run:
// the linker puts __wrap_worker_start in, which checks the arguments and answers at once.
#include "tests/fuzz/fuzz.h"

#include "cli/mcp/dispatch.h"
#include "cli/mcp/parse.h"
#include "cli/mcp/worker.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define TOKEN "TOKEN___________________________"
// Above any pid_max, so that a signal reaches nobody.
#define NO_PROCESS INT_MAX

static int output = -1;

static struct conversation {
	struct session session;
	char token[sizeof(TOKEN)];
	bool accepted, cancelled; // whether the client has said such a thing
	size_t requests, replies; // with an id
} talk;

__typeof__(worker_start) __wrap_worker_start;

static cJSON *work(const struct tool_call *call)
{
	cJSON *message = cJSON_CreateObject();
	struct fault fault;

	REQUIRE(!wire_flag(call->answer, "approved") || talk.accepted);
	if (tools_check_arguments(call, &fault) < 0) {
		REQUIRE(fault.code == FAULT_USAGE && is_fit_message(fault.message));
		cJSON_AddItemToObject(message, "outcome", wire_from_fault(&fault));
	} else if (call->prompts && !call->answer && call->tool->traits & TRAIT_CHANGES) {
		cJSON_AddStringToObject(message, "event", "question");
	} else {
		cJSON_AddObjectToObject(message, "outcome");
	}
	return message;
}

int __wrap_worker_start(const struct context *context, struct tool_call call, pid_t *pid)
{
	int ends[2];

	(void)context;
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	REQUIRE(wire_send(ends[1], work(&call), -1) == 0);
	close(ends[1]);
	*pid = NO_PROCESS;
	return ends[0];
}

static void open_output(void)
{
	int own = dup(STDOUT_FILENO);

	output = memfd_create("replies", MFD_CLOEXEC);
	REQUIRE(dup2(output, STDOUT_FILENO) >= 0 && rpc_open() == 0);
	REQUIRE(dup2(own, STDOUT_FILENO) >= 0 && close(own) == 0);
}

static bool has_id(const cJSON *message)
{
	const cJSON *id = wire_member(message, "id");

	return cJSON_IsString(id) || cJSON_IsNumber(id);
}

static void hear_message(const cJSON *message)
{
	const cJSON *result = wire_member(message, "result"),
		    *error = wire_member(message, "error");
	const char *token = wire_string(result, "requestState");

	REQUIRE(strcmp(wire_string(message, "jsonrpc"), "2.0") == 0);
	if (wire_member(message, "method")) {
		token = wire_string(message, "id");
	} else {
		REQUIRE(error ? !result && cJSON_IsNumber(wire_member(error, "code"))
			      : cJSON_IsObject(result) && has_id(message));
		talk.replies += has_id(message);
	}
	if (strlen(token) == strlen(TOKEN))
		memcpy(talk.token, token, sizeof(TOKEN));
}

static void hear_line(const char *line, size_t length)
{
	cJSON *value = cJSON_Parse(line);

	REQUIRE(is_json(line, length) && value);
	if (!cJSON_IsArray(value))
		hear_message(value);
	else
		for (const cJSON *message = value->child; message; message = message->next)
			hear_message(message);
	cJSON_Delete(value);
}

static void hear(void)
{
	size_t size = (size_t)lseek(output, 0, SEEK_CUR);
	char *bytes = malloc(size + 1), *line = bytes;

	REQUIRE(bytes && pread(output, bytes, size, 0) == (ssize_t)size);
	REQUIRE(lseek(output, 0, SEEK_SET) == 0 && rpc_is_heard());
	for (char *end; line < bytes + size; line = end + 1) {
		end = memchr(line, '\n', (size_t)(bytes + size - line));
		REQUIRE(end);
		*end = '\0';
		hear_line(line, (size_t)(end - line));
	}
	free(bytes);
}

static void note_message(const cJSON *message)
{
	const cJSON *result = wire_member(message, "result");
	const cJSON *retry = wire_member(wire_member(message, "params"), "inputResponses");

	talk.requests += has_id(message) && (wire_member(message, "method") ||
					     (!result && !wire_member(message, "error")));
	talk.cancelled |= strcmp(wire_string(message, "method"), "notifications/cancelled") == 0;
	talk.accepted |=
		wire_flag(wire_member(result, "content"), "approve") ||
		wire_flag(wire_member(wire_member(retry, "approval"), "content"), "approve");
}

// cJSON's own limits: on depth, and on the length of a number.
static bool may_pass_limits(const char *line)
{
	for (size_t run; *line; line += run ? run : 1) {
		run = strspn(line, "0123456789+-.eE");
		if (run > 60 || strlen(line) > 2 * CJSON_NESTING_LIMIT)
			return true;
	}
	return false;
}

static void note_line(const char *text, size_t length)
{
	size_t mark = text_starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
	char *line = fuzz_copy(text, length);
	enum flaw flaw;
	cJSON *value = parse_line(line, length, &flaw);

	REQUIRE(!value == (flaw == FLAW_NOT_JSON));
	REQUIRE(value ? is_json(text + mark, length - mark)
		      : may_pass_limits(text) || !is_json(text, length));
	if (!cJSON_IsArray(value))
		note_message(value);
	else if (talk.session.revision == REVISION_2025_03_26)
		for (const cJSON *message = value->child; message; message = message->next)
			note_message(message);
	cJSON_Delete(value);
	free(line);
}

static void say(const char *text, size_t length)
{
	char *line = fuzz_copy(text, length), *token = strstr(line, TOKEN);

	if (token)
		memcpy(token, talk.token, strlen(TOKEN));
	note_line(line, length);
	dispatch_line(&talk.session, line, length);
	free(line);
	// A worker's one message, and its end. A file is always ready, so neither waits.
	calls_wait(talk.session.calls, output);
	calls_wait(talk.session.calls, output);
	hear();
}

void fuzz_mcp(const char *input, size_t size)
{
	static const struct context context = { .settings.data = "/nonexistent" };

	if (output < 0)
		open_output();
	talk = (struct conversation){ .session.calls = calls_new(&context), .token = TOKEN };
	for (const char *line = input, *last = input + size, *end; line < last; line = end + 1) {
		end = memchr(line, '\n', (size_t)(last - line));
		end = end ? end : last;
		say(line, (size_t)(end - line));
	}
	while (calls_are_owed(talk.session.calls))
		calls_wait(talk.session.calls, -1);
	calls_free(talk.session.calls);
	hear();
	REQUIRE(talk.cancelled ? talk.replies <= talk.requests : talk.replies == talk.requests);
}
