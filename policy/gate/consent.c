// SPDX-License-Identifier: MIT
#include "policy/gate/consent.h"

#include "policy/client/mailbox.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>

#define LOOK_EVERY_MS 50

int64_t consent_deadline(const struct request *request)
{
	return sys_uptime() + (int64_t)request->config->remote.approval_wait * NS_PER_SECOND;
}

static cJSON *make_note(struct request *request, const struct question *question)
{
	cJSON *note;
	char run[ID_SIZE];

	snprintf(request->approval, sizeof(request->approval), "%.*s", APPROVAL_ID_LENGTH,
		 question->digest);
	note = request_message("id", request->approval);
	cJSON_AddStringToObject(note, "digest", question->digest);
	cJSON_AddNumberToObject(note, "time", (double)mailbox_now());
	cJSON_AddStringToObject(note, "run", id_format(run, request->author.run));
	cJSON_AddStringToObject(note, "operation", request->method);
	cJSON_AddStringToObject(note, "summary", question->summary);
	cJSON_AddStringToObject(note, "undo", question->undo);
	cJSON_AddBoolToObject(note, "undoable", question->undoable);
	cJSON_AddItemToObject(note, "details", cJSON_Duplicate(question->details, true));
	return note;
}

static bool is_referred_to(const struct config *config, const char *assignment)
{
	for (size_t i = 0; i < config->references.count; i++)
		if (text_starts_with(assignment, config->references.items[i]) &&
		    assignment[strlen(config->references.items[i])] == '=')
			return true;
	return false;
}

// The gate ignores SIGCHLD, so the child needs no waiting for.
static void start_notifier(char *const argv[], char *const envp[])
{
	posix_spawnattr_t attributes;
	sigset_t all;
	pid_t child;

	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
	posix_spawnp(&child, argv[0], NULL, &attributes, argv, envp);
	posix_spawnattr_destroy(&attributes);
}

static void notify(const struct request *request, const char *summary)
{
	const struct config_list *words = &request->config->remote.notify;
	char *const *environment = request->gate->environment;
	size_t count = 0, kept = 0;
	char **argv, **envp, *message;

	while (environment[count])
		count++;
	if (words->count == 0 || asprintf(&message, "%s: %s", request->approval, summary) < 0)
		return;
	argv = calloc(words->count + 2, sizeof(*argv));
	envp = calloc(count + 1, sizeof(*envp));
	if (argv && envp) {
		memcpy(argv, words->items, words->count * sizeof(*argv));
		argv[words->count] = message;
		for (size_t i = 0; i < count; i++)
			if (!is_referred_to(request->config, environment[i]))
				envp[kept++] = environment[i];
		start_notifier(argv, envp);
	}
	free(argv);
	free(envp);
	free(message);
}

static void announce(struct request *request, const struct question *question)
{
	cJSON *event = request_message("event", "waiting");

	cJSON_AddStringToObject(event, "id", request->approval);
	cJSON_AddStringToObject(event, "summary", question->summary);
	cJSON_AddStringToObject(event, "undo", question->undo);
	request_tell(request, event);
}

// Anything inside a run can pose as an MCP client, and say yes to itself.
static bool client_speaks_for_user(const struct request *request)
{
	unsigned setting = request->config->remote.elicitation;

	return setting == ELICITATION_ALWAYS ||
	       (setting == ELICITATION_OUTSIDE_RUN && request->gate->serves_user);
}

// It goes on the mailbox like any other answer, so a no from the user elsewhere stands. Returns
// whether there was one to this very question.
static bool post_client_answer(struct request *request, const struct question *question)
{
	const cJSON *answer = request->answer;

	if (!client_speaks_for_user(request) ||
	    strcmp(wire_string(answer, "digest"), question->digest) != 0)
		return false;
	request->answer = NULL;
	cJSON_Delete(approvals_answer(
		request->gate->settings->data, request->approval,
		wire_flag(answer, "approved") ? ANSWER_APPROVED : ANSWER_DENIED, "MCP client"));
	return true;
}

static void ask_client(struct request *request, const cJSON *note)
{
	cJSON *event = cJSON_Duplicate(note, true);

	cJSON_AddStringToObject(event, "event", "question");
	request_tell(request, event);
}

// Returns -1 while there is no answer to use.
static int use_answer(struct request *request, const cJSON *note, const char *summary)
{
	enum answer answer = approvals_take(request->gate->settings->data, note, request->approver);

	if (answer == ANSWER_NONE)
		return -1;
	request->verdict = answer == ANSWER_APPROVED ? "approved" : "denied";
	if (answer == ANSWER_DENIED)
		fault_set(
			&request->fault, FAULT_DENIED,
			"the user has refused to %s; nothing was changed, and asking again will not help",
			summary);
	return 0;
}

static enum consent await(struct request *request, const struct question *question,
			  const cJSON *note, int64_t deadline)
{
	const char *data = request->gate->settings->data;
	bool prompts = request->prompts && client_speaks_for_user(request);

	for (bool waited = false;; waited = true) {
		bool is_new;
		int answer = approvals_post(data, note, &is_new);

		if (answer < 0)
			return fault_errno(&request->fault, "cannot ask for approval in %s", data);
		if (answer == ANSWER_APPROVED && waited)
			return CONSENT_STALE;
		if ((post_client_answer(request, question) || answer != ANSWER_NONE) &&
		    use_answer(request, note, question->summary) == 0)
			return request->fault.code ? CONSENT_REFUSED : CONSENT_GIVEN;
		if (is_new)
			notify(request, question->summary);
		if (prompts)
			ask_client(request, note);
		else if (!waited)
			announce(request, question);
		if (request_check(request, &request->fault) < 0) {
			approvals_withdraw(data, note);
			return CONSENT_REFUSED;
		}
		if (prompts || sys_uptime() >= deadline)
			return fault_set(&request->fault, FAULT_PENDING,
					 "request %s still waits for approval. Ask the user to run "
					 "`belay approve %s`, then send the same request again",
					 request->approval, request->approval);
		poll(NULL, 0, LOOK_EVERY_MS);
	}
}

enum consent consent_seek(struct request *request, const struct question *question,
			  int64_t deadline)
{
	cJSON *note = make_note(request, question);
	enum consent consent;

	request->verdict = "pending";
	consent = await(request, question, note, deadline);
	cJSON_Delete(note);
	return consent;
}

int consent_obtain(struct request *request, const struct question *question)
{
	int64_t deadline = consent_deadline(request);
	enum consent consent;

	do
		consent = consent_seek(request, question, deadline);
	while (consent == CONSENT_STALE);
	return consent == CONSENT_GIVEN ? 0 : -1;
}
