// SPDX-License-Identifier: MIT
#include "policy/gate/consent.h"

#include "common/proc.h"
#include "common/shown.h"
#include "policy/client/mailbox.h"
#include "policy/gate/digest.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>

#define LOOK_EVERY_MS 50
#define MOST_SERIES 16
// Of those that a client shows in a prompt of its own.
#define MOST_PROMPT_DETAILS 100

int64_t consent_deadline(const struct request *request)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct {
		uint64_t id;
		int64_t deadline;
	} recent[MOST_SERIES];
	static size_t oldest;
	int64_t deadline =
		sys_uptime() + (int64_t)request->config->remote.approval_wait * NS_PER_SECOND;
	size_t i = 0;

	if (!request->series.id)
		return deadline;
	pthread_mutex_lock(&lock);
	while (i < MOST_SERIES && recent[i].id != request->series.id)
		i++;
	if (i == MOST_SERIES) {
		i = oldest++ % MOST_SERIES;
		recent[i].id = request->series.id;
		recent[i].deadline = deadline;
	}
	deadline = recent[i].deadline;
	pthread_mutex_unlock(&lock);
	return deadline;
}

static bool is_for_series(const struct request *request, const struct question *question)
{
	return request->series.id && question->undoable && cJSON_GetArraySize(question->scopes) > 0;
}

// Outside `belay run` a run is one process of belay's. The MCP server forks a worker for each call.
static pid_t owner_of_run(pid_t client)
{
	struct proc_status status;

	return proc_read_status(client, &status) == 0 && status.forked ? status.parent : client;
}

// With all that a grant or a denial is matched against.
static cJSON *begin_note(const struct request *request, const struct question *question)
{
	const struct gate *gate = request->gate;
	char id[ID_SIZE];
	cJSON *note = request_message("run", id_format(id, request->author->run));

	cJSON_AddStringToObject(note, "project", shown(gate->settings->project));
	if (gate->settings->broker)
		cJSON_AddStringToObject(note, "broker", id_format(id, gate->settings->broker));
	else if (gate->serves_user)
		cJSON_AddNumberToObject(note, "pid", owner_of_run(request->author->pid));
	cJSON_AddBoolToObject(note, "undoable", question->undoable);
	if (question->undoable && question->scopes)
		cJSON_AddItemToObject(note, "scopes", cJSON_Duplicate(question->scopes, true));
	if (question->subject)
		cJSON_AddStringToObject(note, "subject", id_format(id, question->subject));
	if (is_for_series(request, question))
		cJSON_AddStringToObject(note, "series", id_format(id, request->series.id));
	return note;
}

// The question is about the command, since its other requests are not known yet.
static int describe_series(struct request *request, const struct question *question, cJSON *note)
{
	const char *section = wire_string(question->scopes->child, "section");
	struct digest *digest = digest_new();
	char text[DIGEST_TEXT_SIZE], *summary;
	const cJSON *scope;

	digest_add_string(digest, request->series.command);
	digest_add_number(digest, request->series.fingerprint);
	digest_add_string(digest, request->gate->settings->project);
	cJSON_ArrayForEach (scope, question->scopes)
		digest_add_string(digest, wire_string(scope, "section"));
	if (digest_end(digest, text, &request->fault) < 0)
		return -1;
	if (asprintf(&summary, "let `%s` make changes in %s, starting with: %s",
		     shown(request->series.command), shown(section), question->summary) < 0)
		return fault_errno(&request->fault, "cannot describe the request");
	mailbox_set(note, "digest", cJSON_CreateString(text));
	mailbox_set(note, "summary", cJSON_CreateString(summary));
	mailbox_set(
		note, "undo",
		cJSON_CreateString(
			"A yes covers all that this command does there and that can be undone."));
	free(summary);
	return 0;
}

static cJSON *make_note(struct request *request, const struct question *question)
{
	cJSON *note = begin_note(request, question);

	cJSON_AddStringToObject(note, "digest", question->digest);
	cJSON_AddNumberToObject(note, "time", (double)mailbox_now());
	cJSON_AddStringToObject(note, "operation", request->method);
	cJSON_AddStringToObject(note, "summary", question->summary);
	cJSON_AddStringToObject(note, "undo", question->undo);
	if (is_for_series(request, question) && describe_series(request, question, note) < 0) {
		cJSON_Delete(note);
		return NULL;
	}
	snprintf(request->approval, sizeof(request->approval), "%.*s", APPROVAL_ID_LENGTH,
		 wire_string(note, "digest"));
	cJSON_AddStringToObject(note, "id", request->approval);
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

static void announce(struct request *request, const cJSON *note)
{
	cJSON *event = request_message("event", "waiting");

	cJSON_AddStringToObject(event, "id", request->approval);
	cJSON_AddStringToObject(event, "summary", wire_string(note, "summary"));
	cJSON_AddStringToObject(event, "undo", wire_string(note, "undo"));
	request_tell(request, event);
}

// Anything inside a run can pose as an MCP client, and say yes to itself.
static bool client_speaks_for_user(const struct request *request)
{
	unsigned setting = request->config->remote.elicitation;

	return setting == ELICITATION_ALWAYS ||
	       (setting == ELICITATION_OUTSIDE_RUN && request->gate->serves_user);
}

// It goes in the mailbox like any other answer, so a no from the user elsewhere stands. Returns
// whether there was one to this very question.
static bool post_client_answer(struct request *request, const cJSON *note)
{
	const cJSON *answer = request->answer;

	if (!client_speaks_for_user(request) ||
	    strcmp(wire_string(answer, "digest"), wire_string(note, "digest")) != 0)
		return false;
	request->answer = NULL;
	cJSON_Delete(approvals_answer(
		request->gate->settings->data, request->approval,
		wire_flag(answer, "approved") ? ANSWER_APPROVED : ANSWER_DENIED, "MCP client"));
	return true;
}

static void ask_client(struct request *request, const cJSON *note, const cJSON *details)
{
	cJSON *event = cJSON_Duplicate(note, true),
	      *lines = cJSON_AddArrayToObject(event, "details");
	const cJSON *line = details ? details->child : NULL;
	char more[64];

	for (int i = 0; line && i < MOST_PROMPT_DETAILS; i++, line = line->next)
		cJSON_AddItemToArray(lines, cJSON_Duplicate(line, false));
	if (line) {
		snprintf(more, sizeof(more), "and %d more, which `belay pending` lists",
			 cJSON_GetArraySize(details) - MOST_PROMPT_DETAILS);
		cJSON_AddItemToArray(lines, cJSON_CreateString(more));
	}
	cJSON_AddStringToObject(event, "event", "question");
	request_tell(request, event);
}

static int take_verdict(struct request *request, bool denied, const char *summary)
{
	request->verdict = denied ? "denied" : "approved";
	if (!denied)
		return 0;
	return fault_set(
		&request->fault, FAULT_DENIED,
		"the user has refused to %s; nothing was changed, and asking again will not help",
		summary);
}

int consent_recall(struct request *request, const struct question *question)
{
	cJSON *note = begin_note(request, question);
	cJSON *grant = grants_find(request->gate->settings->data, note);
	int result = 0;

	if (grant) {
		grants_name_approver(grant, request->approver);
		result = take_verdict(request, wire_flag(grant, "denied"),
				      wire_string(grant, "summary")) < 0
				 ? -1
				 : 1;
	}
	cJSON_Delete(grant);
	cJSON_Delete(note);
	return result;
}

static enum consent await(struct request *request, const cJSON *note, const cJSON *details,
			  int64_t deadline)
{
	const char *data = request->gate->settings->data, *summary = wire_string(note, "summary");
	bool prompts = request->prompts && client_speaks_for_user(request);

	for (bool waited = false;; waited = true) {
		bool is_new;
		int answer = approvals_post(data, note, details, &is_new);

		if (answer < 0)
			return fault_errno(&request->fault, "cannot ask for approval in %s", data);
		if (answer == ANSWER_APPROVED && waited)
			return CONSENT_STALE;
		if (post_client_answer(request, note) || answer != ANSWER_NONE)
			answer = (int)approvals_take(data, note, request->approver);
		if (answer != ANSWER_NONE)
			return take_verdict(request, answer == ANSWER_DENIED, summary);
		if (is_new)
			notify(request, summary);
		if (prompts)
			ask_client(request, note, details);
		else if (!waited)
			announce(request, note);
		if (request_check(request, &request->fault) < 0) {
			// The other requests of a series still need the answer.
			if (!wire_member(note, "series"))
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

	if (!note)
		return CONSENT_REFUSED;
	request->verdict = "pending";
	consent = await(request, note, question->details, deadline);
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
