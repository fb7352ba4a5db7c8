// SPDX-License-Identifier: MIT
// ssh_exec: rules, approval, then the command. Only the words that were judged are ever sent.
#include "policy/gate/ssh/exec.h"

#include "backends/ssh/ssh.h"
#include "common/shown.h"
#include "policy/gate/connection.h"
#include "policy/gate/consent.h"
#include "policy/gate/digest.h"
#include "policy/gate/ssh/streams.h"
#include "policy/rules/commands.h"
#include "policy/rules/hosts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define NO_UNDO "A command cannot be undone."
// Of the input, for the user who approves.
#define MOST_LINES 40
#define WIDEST_LINE 200

struct exec {
	struct request *request;
	const struct config_host *host;
	const struct config_root *root; // NULL for the account's home
	struct shell_line line;
	struct ruling ruling;
	char *script;
	char *summary;
	uint64_t timeout, max_output;
};

// What git sends is a transfer, which no one reads: max_output would stop nearly every clone.
static bool is_git_transfer(const struct exec *exec)
{
	const char *program = exec->line.commands[0].words.items[0];

	return wire_flag(exec->request->arguments, "stream") && exec->line.count == 1 &&
	       (strcmp(program, "git-upload-pack") == 0 ||
		strcmp(program, "git-upload-archive") == 0);
}

static void set_limits(struct exec *exec)
{
	uint64_t wanted = wire_count(exec->request->arguments, "timeout");

	exec->timeout = wanted ? MIN(wanted, exec->host->timeout) : exec->host->timeout;
	exec->max_output = exec->host->max_output;
	if (is_git_transfer(exec))
		exec->max_output =
			MAX(exec->max_output, exec->request->config->remote.max_transfer);
}

static int make_script(struct exec *exec)
{
	char *words = shell_join(exec->line.commands, exec->line.count, SHELL_TO_SHOW);

	exec->script = shell_join(exec->line.commands, exec->line.count, SHELL_TO_SEND);
	if (!words || asprintf(&exec->summary, "run on %s: %s",
			       exec->root ? exec->root->name : exec->host->name, words) < 0)
		exec->summary = NULL;
	free(words);
	return exec->script && exec->summary ? 0
					     : fault_errno(&exec->request->fault, "cannot run it");
}

static int judge(struct exec *exec)
{
	struct request *request = exec->request;
	const cJSON *arguments = request->arguments;
	const char *root = wire_string(arguments, "root");
	struct fault *fault = &request->fault;
	int result;

	exec->host = hosts_find(request->config, wire_string(arguments, "host"), fault);
	if (!exec->host || hosts_check_login(exec->host, wire_string(arguments, "user"),
					     wire_string(arguments, "port"), fault) < 0)
		return -1;
	if (*root && !(exec->root = hosts_find_root(request->config, exec->host, root, fault)))
		return -1;
	result = commands_decide(request->config, exec->host, wire_string(arguments, "command"),
				 &exec->line, &exec->ruling, fault);
	request->rule_line = exec->ruling.line;
	if (result < 0)
		return -1;
	set_limits(exec);
	return make_script(exec);
}

static int make_digest(const struct exec *exec, char text[DIGEST_TEXT_SIZE])
{
	const cJSON *arguments = exec->request->arguments;
	struct digest *digest = digest_new();

	digest_add_string(digest, exec->summary);
	digest_add_string(digest, exec->host->host);
	digest_add_number(digest, exec->host->port);
	digest_add_string(digest, exec->host->user);
	digest_add_string(digest, exec->root ? exec->root->path : NULL);
	digest_add_string(digest, exec->script);
	digest_add_string(digest, wire_string(arguments, "stdin"));
	digest_add_number(digest, wire_flag(arguments, "stream_stdin"));
	return digest_end(digest, text, &exec->request->fault);
}

static void add_detail(cJSON *details, const char *detail)
{
	cJSON_AddItemToArray(details, cJSON_CreateString(detail));
}

// For an interpreter, the input is the real command.
static void describe_input(cJSON *details, const char *input)
{
	char buffer[4 * WIDEST_LINE + 64];

	for (int lines = 0; *input && lines < MOST_LINES; lines++) {
		struct text line = TEXT_OVER(buffer);
		size_t length = MIN(strcspn(input, "\n"), WIDEST_LINE);

		text_add(&line, "input: ");
		text_add_shown(&line, input, length);
		add_detail(details, buffer);
		input += length + (input[length] == '\n');
	}
	snprintf(buffer, sizeof(buffer), "and %s more of input", shown_size(strlen(input)));
	if (*input)
		add_detail(details, buffer);
}

static int ask_user(struct exec *exec)
{
	struct request *request = exec->request;
	char digest[DIGEST_TEXT_SIZE];
	cJSON *details;
	int result;

	if (make_digest(exec, digest) < 0)
		return -1;
	details = cJSON_CreateArray();
	if (wire_flag(request->arguments, "stream_stdin"))
		add_detail(details,
			   "It also gets the caller's standard input, which cannot be shown.");
	describe_input(details, wire_string(request->arguments, "stdin"));
	result = consent_obtain(
		request, &(struct question){ digest, exec->summary, NO_UNDO, false, details });
	cJSON_Delete(details);
	return result;
}

static const char *const endings[] = {
	[SSH_EXITED] = "exited",       [SSH_SIGNALLED] = "signal",
	[SSH_TIMED_OUT] = "timeout",   [SSH_TOO_MUCH_OUTPUT] = "max_output",
	[SSH_CANCELLED] = "cancelled", [SSH_OUTPUT_CLOSED] = "output_closed",
};

// Sets `stop` if it was belay that ended the command before its time.
static void explain_stop(const struct exec *exec, const struct ssh_outcome *outcome,
			 struct fault *stop)
{
	const char *fate =
		outcome->lingers ? "was told to end, but some of it may still run" : "was ended";

	if (outcome->ending == SSH_TIMED_OUT)
		fault_set(stop, FAULT_TIMEOUT,
			  "the command on %s reached the timeout of %" PRIu64
			  " s and %s; do less at a time%s",
			  exec->host->name, exec->timeout, fate,
			  exec->timeout < exec->host->timeout
				  ? ", or give it longer"
				  : ", or ask the user to raise timeout");
	else if (outcome->ending == SSH_TOO_MUCH_OUTPUT)
		fault_set(
			stop, FAULT_TOO_LARGE,
			"the command on %s printed more than %s and %s; have it print less, or ask the user to raise %s",
			exec->host->name, shown_size(exec->max_output), fate,
			exec->max_output > exec->host->max_output ? "max_transfer" : "max_output");
	else if (outcome->ending == SSH_CANCELLED)
		fault_set(stop, FAULT_CANCELLED, "cancelled: the command on %s %s",
			  exec->host->name, fate);
}

// Text that was gathered before a limit is still worth having, so only then is a stop a result.
static cJSON *conclude(const struct exec *exec, const struct streams *streams,
		       const struct ssh_outcome *outcome)
{
	struct request *request = exec->request;
	struct fault stop = { 0 };
	cJSON *result;

	request->ending = endings[outcome->ending];
	request->exit_status = outcome->status;
	explain_stop(exec, outcome, &stop);
	if (stop.code == FAULT_CANCELLED || (stop.code && streams->are_callers)) {
		request->fault = stop;
		return NULL;
	}
	result = request_message("ending", request->ending);
	if (outcome->ending == SSH_EXITED)
		cJSON_AddNumberToObject(result, "exit_status", outcome->status);
	if (outcome->ending == SSH_SIGNALLED)
		cJSON_AddStringToObject(result, "signal", outcome->signal);
	if (stop.code)
		cJSON_AddStringToObject(result, "message", stop.message);
	streams_add_text(streams, result);
	return result;
}

static int send_command(const struct exec *exec, struct connection *connection,
			const struct streams *streams, struct ssh_outcome *outcome)
{
	const struct ssh_command command = {
		.script = exec->script,
		.directory = exec->root ? exec->root->path : NULL,
		.input = streams->input,
		.output = streams->output,
		.errors = streams->errors,
		.timeout = exec->timeout,
		.max_output = exec->max_output,
	};
	struct request *request = exec->request;
	struct lease lease;

	if (lease_begin(&lease, request, connection, LEASE_TO_TRANSFER, &request->fault) < 0)
		return -1;
	request_begin_job(request, exec->summary);
	return lease_end(&lease, ssh_exec(lease.storage, &lease.call, &command, outcome));
}

static cJSON *run(struct exec *exec, struct connection *connection)
{
	struct ssh_outcome outcome;
	struct streams streams;
	cJSON *result = NULL;

	if (exec->ruling.automatic)
		exec->request->verdict = "auto";
	else if (ask_user(exec) < 0)
		return NULL;
	if (streams_open(&streams, exec->request) == 0 &&
	    send_command(exec, connection, &streams, &outcome) == 0)
		result = conclude(exec, &streams, &outcome);
	streams_close(&streams);
	return result;
}

cJSON *method_exec(struct request *request, enum action action)
{
	struct exec exec = { .request = request };
	struct connection *connection = NULL;
	cJSON *result = NULL;

	(void)action;
	// The credentials come first, so that the user is not asked about what could not run.
	if (judge(&exec) == 0 && (connection = connection_get_ssh(request, exec.host, NULL)))
		result = run(&exec, connection);
	connection_put(connection);
	shell_clear(&exec.line);
	free(exec.script);
	free(exec.summary);
	return result;
}
