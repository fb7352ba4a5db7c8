// SPDX-License-Identifier: MIT
// `belay pending`, `belay approve` and `belay deny`.
#include "cli/commands/command.h"
#include "cli/output/json.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/client/approvals.h"

#include <poll.h>
#include <strings.h>
#include <unistd.h>

#define LOOK_EVERY_MS 200

static void print_request(const cJSON *request)
{
	const cJSON *detail;

	printf("%s  %s  %s\n", wire_string(request, "id"),
	       shown_time((int64_t)wire_count(request, "time") * NS_PER_SECOND),
	       wire_string(request, "summary"));
	cJSON_ArrayForEach (detail, wire_member(request, "details"))
		printf("      %s\n", cJSON_IsString(detail) ? detail->valuestring : "");
	printf("    %s\n", wire_string(request, "undo"));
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
	if (!request)
		return report_errno(errno, "cannot answer request %s", shown(id));
	printf("%s: %s\n", answer == ANSWER_APPROVED ? "Approved" : "Denied",
	       wire_string(request, "summary"));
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

// Returns false at the end of the input.
static bool ask_about(const struct context *context, const cJSON *request)
{
	char line[64], *word;

	print_request(request);
	do {
		fputs("Approve? [y/n] ", stdout);
		fflush(stdout);
		if (!fgets(line, sizeof(line), stdin))
			return false;
		word = line + strspn(line, " \t");
		word[strcspn(word, " \t\r\n")] = '\0';
	} while (!*word || (strncasecmp(word, "yes", strlen(word)) != 0 &&
			    strncasecmp(word, "no", strlen(word)) != 0));
	answer_one(context, wire_string(request, "id"),
		   strncasecmp(word, "y", 1) == 0 ? ANSWER_APPROVED : ANSWER_DENIED);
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

static enum status prompt_for_each(const struct context *context)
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
		going = requests->child ? ask_about(context, requests->child) : wait_a_little();
		cJSON_Delete(requests);
	}
	return STATUS_DONE;
}

static enum status approve(struct context *context, const struct options *options)
{
	enum status status = context_require_outside(context, "approve");

	if (status != STATUS_DONE)
		return status;
	return options->operand_count ? answer_named(context, options->operands, ANSWER_APPROVED)
				      : prompt_for_each(context);
}

static enum status deny(struct context *context, const struct options *options)
{
	enum status status = context_require_outside(context, "deny");

	return status == STATUS_DONE ? answer_named(context, options->operands, ANSWER_DENIED)
				     : status;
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
	.synopsis = "[ID...]",
	.summary = "Let a remote request through, once",
	.help = "With no ID, waits and asks about each request as it comes. Refused inside a run.\n"
		"\nExample:\n  belay approve\n",
	.most_operands = ANY_NUMBER,
	.run = approve,
};

const struct command belay_deny = {
	.name = "deny",
	.synopsis = "ID...",
	.summary = "Refuse a remote request",
	.help = "Refused inside a run.\n"
		"\nExample:\n  belay deny 3fa9c07e12\n",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.run = deny,
};
