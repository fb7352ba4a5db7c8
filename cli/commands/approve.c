// SPDX-License-Identifier: MIT
// `belay pending`, `approve`, `deny`, `grants` and `revoke`.
#include "cli/commands/command.h"
#include "cli/output/json.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/client/approvals.h"

#include <poll.h>
#include <strings.h>
#include <unistd.h>

#define LOOK_EVERY_MS 200
#define LONG_LIST 15

static void print_origin(const cJSON *note)
{
	printf("    Run %s%s%s\n", wire_string(note, "run"),
	       *wire_string(note, "project") ? ", in " : "", wire_string(note, "project"));
}

static void print_heading(const cJSON *note, const char *words)
{
	printf("%s  %s  %s", wire_string(note, "id"),
	       shown_time((int64_t)wire_count(note, "time") * NS_PER_SECOND), words);
}

static void print_scopes(const cJSON *note)
{
	const cJSON *scopes = wire_member(note, "scopes"), *scope;

	cJSON_ArrayForEach (scope, scopes)
		printf("%s%s in %s", scope == scopes->child ? "" : ", and ",
		       wire_string(scope, "action"), shown(wire_string(scope, "directory")));
}

static void print_request(const cJSON *request)
{
	const cJSON *details = wire_member(request, "details"), *detail;

	print_heading(request, wire_string(request, "summary"));
	putchar('\n');
	cJSON_ArrayForEach (detail, details)
		printf("      %s\n", cJSON_IsString(detail) ? detail->valuestring : "");
	// The heading may have scrolled away.
	if (cJSON_GetArraySize(details) > LONG_LIST)
		printf("    In all, for %s: %s\n", wire_string(request, "id"),
		       wire_string(request, "summary"));
	print_origin(request);
	printf("    %s\n", wire_string(request, "undo"));
}

static void print_grant(const cJSON *grant)
{
	if (wire_flag(grant, "denied"))
		printf("never %s", wire_string(grant, "summary"));
	else if (wire_member(grant, "series"))
		printf("%s", wire_string(grant, "summary"));
	else
		print_scopes(grant);
	putchar('\n');
}

static enum status report_unreadable(const struct context *context)
{
	return report_errno(errno, "cannot read the requests in %s", shown(context->settings.data));
}

static enum status list_pending(struct context *context, const struct options *options)
{
	cJSON *requests = approvals_pending(context->settings.data);
	const cJSON *request;

	if (!requests)
		return report_unreadable(context);
	if (options->given[OPTION_JSON]) {
		json_print(requests);
		return STATUS_DONE;
	}
	cJSON_ArrayForEach (request, requests)
		print_request(request);
	if (!requests->child)
		fputs("Nothing is waiting for approval.\n", stderr);
	cJSON_Delete(requests);
	return STATUS_DONE;
}

static enum status answer_one(const struct context *context, const char *id, enum answer answer)
{
	cJSON *request = approvals_answer(context->settings.data, id, answer, "terminal");

	if (!request && errno == ENOENT)
		return report(FAULT_NOT_FOUND,
			      "no request %s is waiting; `belay pending` lists those that are",
			      shown(id));
	if (!request && answer == ANSWER_GRANTED && errno == EPERM)
		return report(
			FAULT_DENIED,
			"no grant can cover request %s: a grant is only for changes to files that can be undone. Approve it once, without --for-run",
			shown(id));
	if (!request && answer == ANSWER_GRANTED && errno == ESRCH)
		return report(FAULT_NOT_FOUND,
			      "the run of request %s has ended; approve it once, without --for-run",
			      shown(id));
	if (!request)
		return report_errno(errno, "cannot answer request %s", shown(id));
	printf("%s: %s\n", answer == ANSWER_DENIED ? "Denied" : "Approved",
	       wire_string(request, "summary"));
	if (answer == ANSWER_GRANTED) {
		fputs("Granted until the run ends: ", stdout);
		print_grant(wire_member(request, "grant"));
	}
	if (wire_member(request, "grant"))
		printf("To take that back: belay revoke %s\n",
		       wire_string(wire_member(request, "grant"), "id"));
	if (answer != ANSWER_DENIED && !wire_flag(request, "waiting"))
		puts("The command is no longer waiting, so it must be sent again.");
	cJSON_Delete(request);
	return STATUS_DONE;
}

static enum status answer_named(const struct context *context, char *const ids[],
				enum answer answer)
{
	enum status status = STATUS_DONE;

	for (; *ids; ids++)
		if (answer_one(context, *ids, answer) != STATUS_DONE)
			status = STATUS_FAILED;
	return status;
}

static enum answer read_answer(char *line, bool may_grant)
{
	char *word = line + strspn(line, " \t");
	size_t length = strcspn(word, " \t\r\n");

	if (length > 0 && strncasecmp(word, "yes", length) == 0)
		return ANSWER_APPROVED;
	if (length > 0 && strncasecmp(word, "no", length) == 0)
		return ANSWER_DENIED;
	return length > 0 && may_grant && strncasecmp(word, "run", length) == 0 ? ANSWER_GRANTED
										: ANSWER_NONE;
}

// Returns false at the end of the input.
static bool ask_about(const struct context *context, const cJSON *request, enum answer yes)
{
	bool may_grant =
		grants_can_cover(request) && grants_run_lives(context->settings.data, request);
	enum answer answer = ANSWER_NONE;
	char line[64];

	print_request(request);
	if (may_grant) {
		printf("    Answer %s to allow, until the run ends: ",
		       yes == ANSWER_GRANTED ? "y" : "r");
		print_scopes(request);
		putchar('\n');
	}
	while (answer == ANSWER_NONE) {
		printf("Approve? [y/n%s] ", may_grant && yes != ANSWER_GRANTED ? "/r" : "");
		fflush(stdout);
		if (!fgets(line, sizeof(line), stdin))
			return false;
		answer = read_answer(line, may_grant);
	}
	answer_one(context, wire_string(request, "id"),
		   answer == ANSWER_APPROVED && may_grant ? yes : answer);
	putchar('\n');
	return true;
}

// What is typed before a request is shown is no answer to it. Returns false at Ctrl-D.
static bool wait_a_little(void)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	char typed[256];

	fflush(stdout);
	return poll(&input, 1, LOOK_EVERY_MS) <= 0 || read(STDIN_FILENO, typed, sizeof(typed)) > 0;
}

static enum status prompt_for_each(const struct context *context, enum answer yes)
{
	bool going = true;

	if (!isatty(STDIN_FILENO))
		return report_usage(
			"approve",
			"without a terminal to ask on, name the request, as `belay pending` lists it");
	puts("Waiting for requests. Ctrl-C ends this.\n");
	while (going) {
		cJSON *requests = approvals_pending(context->settings.data);

		if (!requests)
			return report_unreadable(context);
		going = requests->child ? ask_about(context, requests->child, yes)
					: wait_a_little();
		cJSON_Delete(requests);
	}
	return STATUS_DONE;
}

static enum status approve(struct context *context, const struct options *options)
{
	enum status status = context_require_outside(context, "approve");
	enum answer yes = options->given[OPTION_FOR_RUN] ? ANSWER_GRANTED : ANSWER_APPROVED;

	if (status != STATUS_DONE)
		return status;
	if (options->operand_count)
		return answer_named(context, options->operands, yes);
	return prompt_for_each(context, yes);
}

static enum status deny(struct context *context, const struct options *options)
{
	enum status status = context_require_outside(context, "deny");

	return status == STATUS_DONE ? answer_named(context, options->operands, ANSWER_DENIED)
				     : status;
}

static enum status list_grants(struct context *context, const struct options *options)
{
	cJSON *grants = grants_list(context->settings.data);
	const cJSON *grant;

	if (!grants)
		return report_unreadable(context);
	if (options->given[OPTION_JSON]) {
		json_print(grants);
		return STATUS_DONE;
	}
	cJSON_ArrayForEach (grant, grants) {
		print_heading(grant, "");
		print_grant(grant);
		print_origin(grant);
	}
	if (!grants->child)
		fputs("No run has a grant or a denial.\n", stderr);
	cJSON_Delete(grants);
	return STATUS_DONE;
}

static enum status revoke_named(struct context *context, const struct options *options)
{
	enum status status = context_require_outside(context, "revoke");

	if (status != STATUS_DONE)
		return status;
	for (char *const *id = options->operands; *id; id++) {
		cJSON *grant = grants_revoke(context->settings.data, *id);

		if (grant) {
			fputs("Revoked: ", stdout);
			print_grant(grant);
		} else if (errno == ENOENT) {
			status = report(FAULT_NOT_FOUND,
					"there is no grant or denial %s; `belay grants` lists them",
					shown(*id));
		} else {
			status = report_errno(errno, "cannot revoke %s", shown(*id));
		}
		cJSON_Delete(grant);
	}
	return status;
}

const struct command belay_pending = {
	.name = "pending",
	.synopsis = "[--json]",
	.summary = "List the remote requests that wait for your approval",
	.help = "  --json          as JSON\n"
		"\nExample:\n  belay pending\n",
	.takes = TAKES(JSON),
	.run = list_pending,
};

const struct command belay_approve = {
	.name = "approve",
	.synopsis = "[--for-run] [ID...]",
	.summary = "Let a remote request through",
	.help = "With no ID, waits and asks about each request as it comes. Refused inside a run.\n\n"
		"  --for-run       and the same kind of change in its directory, until the run ends\n"
		"\nExample:\n  belay approve\n",
	.takes = TAKES(FOR_RUN),
	.most_operands = ANY_NUMBER,
	.run = approve,
};

const struct command belay_deny = {
	.name = "deny",
	.synopsis = "ID...",
	.summary = "Refuse a remote request for the rest of its run",
	.help = "Refused inside a run.\n"
		"\nExample:\n  belay deny 3fa9c07e12\n",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.run = deny,
};

const struct command belay_grants = {
	.name = "grants",
	.synopsis = "[--json]",
	.summary = "List the grants and denials that hold until a run ends",
	.help = "  --json          as JSON\n"
		"\nExample:\n  belay grants\n",
	.takes = TAKES(JSON),
	.run = list_grants,
};

const struct command belay_revoke = {
	.name = "revoke",
	.synopsis = "ID...",
	.summary = "Take back a grant or a denial",
	.help = "Refused inside a run.\n"
		"\nExample:\n  belay revoke 7be2a90c41\n",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.run = revoke_named,
};
