// SPDX-License-Identifier: MIT
// A call is queued, then at work. It may go from there to a prompt, and back to the queue with the
// answer. One that has been cancelled, or answered with its job's id, stays until its worker ends.
#include "cli/mcp/calls.h"

#include "cli/mcp/parse.h"
#include "cli/mcp/prompt.h"
#include "cli/mcp/schema.h"
#include "cli/mcp/worker.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/client/approvals.h"
#include "policy/client/jobs.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#define MOST_CALLS 256
// Jobs whose ids have been given out do not count, so that they never hold up a job_cancel. Nor do
// calls that wait for the user.
#define MOST_AT_WORK 32
// With the default approval_wait, still short of the minute that some clients give a call.
#define PATIENCE (5 * NS_PER_SECOND)
#define LOOK_EVERY_MS 250

enum stage {
	STAGE_QUEUED,
	STAGE_AT_WORK,
	STAGE_AT_PROMPT,
	STAGE_OVER
};

struct mcp_call {
	enum stage stage;
	struct reply reply; // its id is NULL once nothing is owed
	const struct signature *tool;
	cJSON *arguments;
	cJSON *progress_token;
	double progress; // the last that was sent
	bool prompts;
	bool awaits_user; // the gate's last word was that it waits for approval
	cJSON *question, *answer;
	char token[sizeof(((struct prompt *)0)->token)];
	int socket;
	pid_t worker;
	cJSON *outcome;
	cJSON *job;  // the event that began it
	int64_t due; // when its job's id goes out in place of a result
};

struct calls {
	const struct context *context;
	struct prompts prompts;
	struct mcp_call list[MOST_CALLS]; // oldest first
	size_t count;
};

struct calls *calls_new(const struct context *context)
{
	struct calls *calls = calloc(1, sizeof(*calls));

	if (calls)
		calls->context = context;
	return calls;
}

static void clear(struct mcp_call *call)
{
	rpc_drop(&call->reply);
	sys_close(call->socket);
	cJSON_Delete(call->arguments);
	cJSON_Delete(call->progress_token);
	cJSON_Delete(call->question);
	cJSON_Delete(call->answer);
	cJSON_Delete(call->outcome);
	cJSON_Delete(call->job);
}

void calls_free(struct calls *calls)
{
	for (size_t i = 0; calls && i < calls->count; i++)
		clear(&calls->list[i]);
	free(calls);
}

static void replace(cJSON **place, cJSON *value)
{
	cJSON_Delete(*place);
	*place = value;
}

static void send_outcome(struct reply *reply, cJSON *outcome)
{
	rpc_result(reply, schema_wrap_outcome(outcome, reply->revision));
}

static struct mcp_call *find_by_id(struct calls *calls, const cJSON *id)
{
	for (size_t i = 0; i < calls->count; i++)
		if (parse_same_id(calls->list[i].reply.id, id))
			return &calls->list[i];
	return NULL;
}

// A retry brings the user's answer. A form that was dismissed leaves it to `belay approve`.
static bool take_retry(struct calls *calls, struct mcp_call *call, const cJSON *params)
{
	const cJSON *result = wire_member(wire_member(params, "inputResponses"), PROMPT_KEY);
	const cJSON *state = wire_member(params, "requestState");

	if (call->reply.revision < REVISION_2026_07_28 || !state || cJSON_IsNull(state))
		return true;
	if (!prompt_close(&calls->prompts, wire_string(params, "requestState"), result,
			  &call->answer))
		return false;
	call->prompts &= call->answer || !result;
	return true;
}

void calls_begin(struct calls *calls, struct reply *reply, const cJSON *params, bool prompts)
{
	const cJSON *arguments = wire_member(params, "arguments");
	struct mcp_call call = { .reply = *reply,
				 .tool = tools_find(wire_string(params, "name")),
				 .progress = -1,
				 .prompts = prompts,
				 .socket = -1 };

	if (!call.tool) {
		rpc_error(reply, RPC_INVALID_PARAMS, "Unknown tool; tools/list names them", NULL);
	} else if (arguments && !cJSON_IsObject(arguments) && !cJSON_IsNull(arguments)) {
		rpc_error(reply, RPC_INVALID_PARAMS, "arguments must be an object", NULL);
	} else if (find_by_id(calls, reply->id)) {
		rpc_error(reply, RPC_INVALID_REQUEST, "a call with this id is in flight", NULL);
	} else if (calls->count == MOST_CALLS) {
		rpc_error(reply, RPC_INTERNAL_ERROR, "256 calls are in flight; wait for some",
			  NULL);
	} else if (!take_retry(calls, &call, params)) {
		rpc_error(reply, RPC_INVALID_PARAMS,
			  "this requestState is unknown, used or expired; call again without it",
			  NULL);
	} else {
		call.arguments = cJSON_IsObject(arguments) ? cJSON_Duplicate(arguments, true)
							   : cJSON_CreateObject();
		call.progress_token =
			parse_copy_id(wire_member(wire_member(params, "_meta"), "progressToken"));
		calls->list[calls->count++] = call;
	}
}

static void leave_prompt(struct calls *calls, struct mcp_call *call, const cJSON *result)
{
	cJSON *answer;

	prompt_close(&calls->prompts, call->token, result, &answer);
	replace(&call->answer, answer);
	replace(&call->question, NULL);
	call->prompts = answer != NULL;
	call->stage = STAGE_QUEUED;
}

static void withdraw_prompt(struct calls *calls, struct mcp_call *call)
{
	cJSON *params = cJSON_CreateObject();

	cJSON_AddStringToObject(params, "requestId", call->token);
	rpc_send(NULL, "notifications/cancelled", params);
	leave_prompt(calls, call, NULL);
}

void calls_hear_answer(struct calls *calls, const char *id, const cJSON *result)
{
	for (size_t i = 0; i < calls->count; i++)
		if (calls->list[i].stage == STAGE_AT_PROMPT &&
		    strcmp(calls->list[i].token, id) == 0)
			leave_prompt(calls, &calls->list[i], result);
}

void calls_cancel(struct calls *calls, const cJSON *id)
{
	cJSON *copy = parse_copy_id(id);
	struct mcp_call *call = find_by_id(calls, copy);

	cJSON_Delete(copy);
	if (!call)
		return;
	if (call->stage == STAGE_AT_PROMPT) {
		approvals_withdraw(calls->context->settings.data, call->question);
		withdraw_prompt(calls, call);
	}
	rpc_drop(&call->reply);
	if (call->stage == STAGE_AT_WORK)
		kill(call->worker, SIGTERM);
	else
		call->stage = STAGE_OVER;
}

static void ask_in_result(struct mcp_call *call, const char *token)
{
	cJSON *result = cJSON_CreateObject(),
	      *request = cJSON_AddObjectToObject(cJSON_AddObjectToObject(result, "inputRequests"),
						 PROMPT_KEY);

	cJSON_AddStringToObject(result, "resultType", "input_required");
	cJSON_AddStringToObject(result, "requestState", token);
	cJSON_AddStringToObject(request, "method", "elicitation/create");
	cJSON_AddItemToObject(request, "params", prompt_form(call->question, call->reply.revision));
	rpc_result(&call->reply, result);
}

static void conclude(struct calls *calls, struct mcp_call *call)
{
	const char *token = call->question ? prompt_open(&calls->prompts, call->question) : NULL;
	struct fault fault;

	if (!token) {
		fault_set(
			&fault, FAULT_IO_ERROR,
			"the call ended without an answer; look at what is there before trying again");
		send_outcome(&call->reply, call->outcome ? call->outcome : wire_from_fault(&fault));
		call->outcome = NULL;
	} else if (call->reply.revision >= REVISION_2026_07_28) {
		ask_in_result(call, token);
	} else {
		snprintf(call->token, sizeof(call->token), "%s", token);
		replace(&call->outcome, NULL);
		rpc_send(token, "elicitation/create",
			 prompt_form(call->question, call->reply.revision));
		call->stage = STAGE_AT_PROMPT;
	}
}

// Progress must grow with each notification, also where the files are empty.
static void tell_progress(struct mcp_call *call, const cJSON *event)
{
	double progress = (double)(wire_count(event, "bytes") + wire_count(event, "files")),
	       total = (double)(wire_count(event, "total_bytes") +
				wire_count(event, "total_files"));
	char words[128];
	cJSON *params;

	if (!call->reply.id || !call->progress_token || progress <= call->progress)
		return;
	call->progress = progress;
	if (wire_member(event, "id"))
		snprintf(words, sizeof(words), "Waiting for approval: belay approve %s",
			 wire_string(event, "id"));
	else
		snprintf(words, sizeof(words), "%s of %s", shown_size(wire_count(event, "bytes")),
			 shown_size(wire_count(event, "total_bytes")));
	params = cJSON_CreateObject();
	cJSON_AddItemToObject(params, "progressToken",
			      cJSON_Duplicate(call->progress_token, false));
	cJSON_AddNumberToObject(params, "progress", progress);
	if (total > 0 && total >= progress)
		cJSON_AddNumberToObject(params, "total", total);
	cJSON_AddStringToObject(params, "message", words);
	rpc_send(NULL, "notifications/progress", params);
}

static void hear_worker(struct calls *calls, struct mcp_call *call)
{
	int fd;
	cJSON *message = wire_receive(call->socket, &fd);
	const char *event = wire_string(message, "event");

	call->awaits_user = strcmp(event, "waiting") == 0;
	if (!message) {
		sys_close(call->socket);
		call->socket = -1;
		waitpid(call->worker, NULL, 0);
		call->stage = STAGE_OVER;
		if (call->reply.id)
			conclude(calls, call);
	} else if (strcmp(event, "question") == 0) {
		replace(&call->question, cJSON_Duplicate(message, true));
	} else if (strcmp(event, "job") == 0) {
		replace(&call->job, cJSON_Duplicate(message, true));
		call->due = call->tool->traits & TRAIT_JOB ? sys_uptime() + PATIENCE : 0;
	} else if (strcmp(event, "waiting") == 0 || strcmp(event, "progress") == 0) {
		tell_progress(call, message);
	} else if (!*event) {
		replace(&call->outcome,
			cJSON_DetachItemFromObjectCaseSensitive(message, "outcome"));
	}
	cJSON_Delete(message);
}

static void start(struct calls *calls, struct mcp_call *call)
{
	struct fault fault;

	call->socket =
		worker_start(calls->context,
			     (struct tool_call){ call->tool, call->arguments,
						 .prompts = call->prompts, .answer = call->answer },
			     &call->worker);
	call->stage = call->socket < 0 ? STAGE_OVER : STAGE_AT_WORK;
	if (call->socket < 0) {
		fault_errno(&fault, "cannot start the call");
		send_outcome(&call->reply, wire_from_fault(&fault));
	}
}

static void send_job_id(const char *data, struct mcp_call *call)
{
	cJSON *outcome = cJSON_CreateObject(), *job = jobs_get(data, wire_string(call->job, "id"));

	cJSON_AddStringToObject(outcome, "state", "running");
	cJSON_AddStringToObject(outcome, "job", wire_string(call->job, "id"));
	cJSON_AddStringToObject(outcome, "summary", wire_string(job, "summary"));
	cJSON_Delete(job);
	send_outcome(&call->reply, outcome);
}

// The user may answer at a terminal or on the page instead.
static bool is_answered_elsewhere(const char *data, const cJSON *question)
{
	cJSON *pending = approvals_pending(data);
	bool answered = pending != NULL;

	for (const cJSON *note = pending ? pending->child : NULL; note; note = note->next)
		if (strcmp(wire_string(note, "id"), wire_string(question, "id")) == 0)
			answered = false;
	cJSON_Delete(pending);
	return answered;
}

static bool takes_a_turn(const struct mcp_call *call)
{
	return call->stage == STAGE_AT_WORK && call->reply.id && !call->awaits_user;
}

// Returns whether any call needs looking at again soon.
static bool tend(struct calls *calls, bool client_speaks)
{
	const char *data = calls->context->settings.data;
	size_t at_work = 0, kept = 0;
	bool timed = false;

	for (size_t i = 0; i < calls->count; i++)
		at_work += takes_a_turn(&calls->list[i]);
	for (size_t i = 0; i < calls->count; i++) {
		struct mcp_call *call = &calls->list[i];

		if (call->stage == STAGE_AT_PROMPT &&
		    (!client_speaks || is_answered_elsewhere(data, call->question)))
			withdraw_prompt(calls, call);
		if (call->stage == STAGE_QUEUED && at_work++ < MOST_AT_WORK)
			start(calls, call);
		if (call->reply.id && call->due && !call->outcome && sys_uptime() >= call->due)
			send_job_id(data, call);
		timed |= call->reply.id && (call->due || call->stage != STAGE_AT_WORK);
		if (call->stage == STAGE_OVER)
			clear(call);
		else
			calls->list[kept++] = *call;
	}
	calls->count = kept;
	return timed;
}

bool calls_wait(struct calls *calls, int input)
{
	struct pollfd watched[MOST_CALLS + 1] = { { input, POLLIN, 0 } };
	bool timed = tend(calls, input >= 0);

	for (size_t i = 0; i < calls->count; i++)
		watched[i + 1] = (struct pollfd){ calls->list[i].socket, POLLIN, 0 };
	if ((input < 0 && !calls_are_owed(calls)) ||
	    poll(watched, calls->count + 1, timed ? LOOK_EVERY_MS : -1) <= 0)
		return false;
	for (size_t i = 0; i < calls->count; i++)
		if (watched[i + 1].revents)
			hear_worker(calls, &calls->list[i]);
	return watched[0].revents != 0;
}

bool calls_are_owed(const struct calls *calls)
{
	for (size_t i = 0; i < calls->count; i++)
		if (calls->list[i].reply.id)
			return true;
	return false;
}
