// SPDX-License-Identifier: MIT
// ssh_exec: rules, expansion, rules again, approval, then the command. Only the words that were
// judged are ever sent. A push is approved later, once git has said what it will update.
#include "policy/gate/ssh/exec.h"

#include "backends/ssh/ssh.h"
#include "common/duration.h"
#include "common/shown.h"
#include "policy/gate/ssh/exec-consent.h"
#include "policy/gate/ssh/expand.h"
#include "policy/gate/ssh/root.h"
#include "policy/rules/hosts.h"

#include <stdlib.h>
#include <sys/param.h>

// More than the host's timeout always needs approval, except for git, which cannot ask for it.
static int set_timeout(struct exec *exec)
{
	const struct config_host *host = exec->host;
	uint64_t wanted = wire_count(exec->request->arguments, "timeout");
	char most[DURATION_SIZE];

	if (wanted > host->max_timeout)
		return fault_set(
			&exec->request->fault, FAULT_DENIED,
			"%s gives a command on %s at most %s; ask for that, or ask the user to raise max_timeout",
			shown(exec->request->config->path), host->name,
			duration_format(most, host->max_timeout));
	if (wanted)
		exec->timeout = wanted;
	else if (exec->git || (exec->background && !exec->ruling.automatic))
		exec->timeout = host->max_timeout;
	else
		exec->timeout = host->timeout;
	exec->ruling.automatic &= exec->git || exec->timeout <= host->timeout;
	return 0;
}

// A git host takes nothing but `git-upload-pack 'PATH'`. Every login shell reads that alike, unless
// the path has one of these signs.
static bool can_go_bare(const struct exec *exec)
{
	const struct config_list *words = &exec->line.commands[0].words;

	return exec->git && !exec->root && !exec->background && words->count == 2 &&
	       text_starts_with(words->items[0], "git-") && !strchr(words->items[0], '/') &&
	       !strpbrk(words->items[1], "'\\!\n");
}

static int make_script(struct exec *exec)
{
	char limit[DURATION_SIZE];
	bool is_long = exec->background || (!exec->git && exec->timeout > exec->host->timeout);

	exec->may_go_bare = can_go_bare(exec);
	if (!exec->may_go_bare)
		exec->script = shell_join(exec->line.commands, exec->line.count, SHELL_TO_SEND);
	else if (asprintf(&exec->script, "%s '%s'", exec->line.commands[0].words.items[0],
			  exec_last_word(exec)) < 0)
		exec->script = NULL;
	exec->words = shell_join(exec->line.commands, exec->line.count, SHELL_TO_SHOW);
	if (!exec->words ||
	    asprintf(&exec->summary, "run on %s%s%s%s: %s", exec_place(exec),
		     exec->background ? " in the background" : "", is_long ? " for up to " : "",
		     is_long ? duration_format(limit, exec->timeout) : "", exec->words) < 0)
		exec->summary = NULL;
	return exec->script && exec->summary
		       ? 0
		       : fault_errno(&exec->request->fault, "cannot run the command");
}

static int find_place(struct exec *exec)
{
	struct request *request = exec->request;
	const char *root = wire_string(request->arguments, "root");
	struct fault *fault = &request->fault;

	exec->host = root_find_host(request);
	if (!exec->host && fault->code == FAULT_DENIED &&
	    text_starts_with(wire_string(request->arguments, "command"), "git-"))
		fault_set(
			fault, fault->code,
			"%s has no [ssh] section for this remote on %s; the user can run `belay setup git` in this repository to add one",
			shown(request->config->path),
			shown(wire_string(request->arguments, "host")));
	if (!exec->host ||
	    (*root && !(exec->root = hosts_find_root(request->config, exec->host, root, fault))))
		return -1;
	return 0;
}

static int judge(struct exec *exec)
{
	struct request *request = exec->request;
	const struct config *config = request->config;
	int result = commands_decide(config, exec->host, wire_string(request->arguments, "command"),
				     &exec->line, &exec->ruling, &request->fault);

	if (result == 0)
		result = expand_line(request, exec->host, exec->root, &exec->line);
	if (result == 0)
		result = commands_judge(config, exec->host, &exec->line, &exec->ruling,
					&request->fault);
	request->rule_line = exec->ruling.line;
	if (result < 0)
		return -1;
	exec->git = commands_git_service(&exec->line);
	if (exec->git && exec->background)
		return fault_set(
			&request->fault, FAULT_USAGE,
			"git needs its output, so it cannot run in the background; leave that out");
	return set_timeout(exec) < 0 ? -1 : make_script(exec);
}

static const char *const endings[] = {
	[SSH_EXITED] = "exited",       [SSH_SIGNALLED] = "signal",
	[SSH_TIMED_OUT] = "timeout",   [SSH_TOO_MUCH_OUTPUT] = "max_output",
	[SSH_CANCELLED] = "cancelled", [SSH_OUTPUT_CLOSED] = "output_closed",
};

static uint64_t stream_limit(const struct exec *exec)
{
	if (exec->streams->outputs[0] < 0 && exec->streams->outputs[1] < 0)
		return 0;
	return MAX(exec->request->config->remote.max_transfer, exec->host->max_output);
}

static void explain_timeout(const struct exec *exec, const char *fate, struct fault *stop)
{
	char limit[DURATION_SIZE], most[DURATION_SIZE], advice[256];

	duration_format(most, exec->host->max_timeout);
	if (exec->timeout == exec->host->max_timeout)
		snprintf(advice, sizeof(advice),
			 "do less at a time, or ask the user to raise max_timeout");
	else if (wire_flag(exec->request->arguments, "stream"))
		snprintf(
			advice, sizeof(advice),
			"ask for longer with `ssh --timeout %s`, and add --background so as not to wait for it",
			most);
	else
		snprintf(
			advice, sizeof(advice),
			"ask for longer with timeout: %.0f, and add background: true so as not to wait for it",
			(double)exec->host->max_timeout);
	fault_set(stop, FAULT_TIMEOUT, "the command on %s reached its timeout of %s and %s; %s",
		  exec->host->name, duration_format(limit, exec->timeout), fate, advice);
}

// Sets `stop` if belay ended the command, or if nobody is there to be told of its failure.
static void explain_stop(const struct exec *exec, const struct ssh_outcome *outcome,
			 struct fault *stop)
{
	const char *fate =
		outcome->lingers ? "was told to end, but some of it may still run" : "was ended";

	if (outcome->ending == SSH_TIMED_OUT)
		explain_timeout(exec, fate, stop);
	else if (outcome->ending == SSH_TOO_MUCH_OUTPUT)
		fault_set(
			stop, FAULT_TOO_LARGE,
			"the command on %s printed more than %s and %s; have it print less, or ask the user to raise max_transfer",
			exec->host->name, shown_size(stream_limit(exec)), fate);
	else if (outcome->ending == SSH_CANCELLED)
		fault_set(stop, FAULT_CANCELLED, "cancelled: the command on %s %s",
			  exec->host->name, fate);
	else if (exec->background && outcome->ending == SSH_SIGNALLED)
		fault_set(stop, FAULT_REMOTE_ERROR, "the command was ended by signal %s",
			  outcome->signal);
	else if (exec->background && outcome->status != 0)
		fault_set(stop, FAULT_REMOTE_ERROR, "the command exited with status %d",
			  outcome->status);
}

// The text that a tool has gathered before a limit is worth having, so only then is a stop a
// result.
static cJSON *conclude(const struct exec *exec, const struct ssh_outcome *outcome)
{
	struct request *request = exec->request;
	struct fault stop = { 0 };
	cJSON *result;

	request->ending = endings[outcome->ending];
	request->exit_status = outcome->status;
	explain_stop(exec, outcome, &stop);
	if (stop.code == FAULT_CANCELLED ||
	    (stop.code && (exec->streams->are_callers || exec->background))) {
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
	if (!exec->streams->are_callers)
		streams_add_text(exec->streams, result);
	request_add_ids(result, request);
	return result;
}

static void take_output(void *context, bool is_errors, const char *bytes, size_t size)
{
	streams_take(((struct exec *)context)->streams, is_errors, bytes, size);
}

// Only now, so that the caller hears of a host that cannot be reached.
static void go_to_background(void *context)
{
	struct exec *exec = context;
	cJSON *result = request_message("ending", "running");

	cJSON_AddNumberToObject(result, "timeout", (double)exec->timeout);
	request_add_ids(result, exec->request);
	request_detach(exec->request, result);
}

static int send_command(struct exec *exec, struct connection *connection,
			struct ssh_outcome *outcome)
{
	const struct ssh_command command = {
		.script = exec->script,
		.directory = exec->root ? exec->root->path : NULL,
		.input = exec->streams->input,
		.output = exec->streams->outputs[0],
		.errors = exec->streams->outputs[1],
		.timeout = exec->timeout,
		.max_output = stream_limit(exec),
		.may_go_bare = exec->may_go_bare,
		.prefers_bash = shell_loads_environment(&exec->line),
		.ends_leftovers = exec->background,
		.on_start = exec->background ? go_to_background : NULL,
		.on_output = take_output,
		.screen_input = exec->git == GIT_PUSH ? exec_screen_push : NULL,
		.context = exec,
	};
	struct request *request = exec->request;
	struct lease lease;

	request_begin_job(request, exec->summary);
	if (streams_begin_log(exec->streams) < 0 ||
	    lease_begin(&lease, request, connection, LEASE_TO_TRANSFER, &request->fault) < 0)
		return -1;
	return lease_end(&lease, ssh_exec(lease.storage, &lease.call, &command, outcome));
}

static cJSON *run(struct exec *exec, struct connection *connection)
{
	struct request *request = exec->request;
	bool asks = !exec->ruling.automatic && exec->git != GIT_PUSH;
	struct remote_receipt receipt = { 0 };
	struct ssh_outcome outcome = { 0 };
	int result;

	if (!asks)
		request->verdict = "auto";
	else if (exec_ask_user(exec) < 0)
		return NULL;
	if (!(exec->streams = streams_open(request, exec->host->max_output)) ||
	    (asks && !exec->git && exec_record(exec, &receipt) < 0))
		return NULL;
	result = send_command(exec, connection, &outcome);
	if (!outcome.started)
		remote_cancel(request->author, &receipt);
	if (exec->push)
		push_withdraw_refused(exec->push, exec->streams);
	return result < 0 ? NULL : conclude(exec, &outcome);
}

// For `belay check`.
static cJSON *describe(const struct exec *exec)
{
	cJSON *result = request_message("command", exec->words);

	exec->request->verdict = "dry-run";
	cJSON_AddBoolToObject(result, "needs_approval", !exec->ruling.automatic);
	cJSON_AddNumberToObject(result, "line", (double)exec->ruling.line);
	return result;
}

cJSON *method_exec(struct request *request, enum action action)
{
	struct exec exec = { .request = request,
			     .background = wire_flag(request->arguments, "background") };
	struct connection *connection = NULL;
	cJSON *result = NULL;

	(void)action;
	// The credentials come first, so that the user is not asked about what could not run.
	if (find_place(&exec) == 0 && judge(&exec) == 0 &&
	    (connection = connection_get_ssh(request, exec.host, NULL)))
		result = wire_flag(request->arguments, "dry_run") ? describe(&exec)
								  : run(&exec, connection);
	connection_put(connection);
	streams_close(exec.streams);
	push_free(exec.push);
	shell_clear(&exec.line);
	free(exec.repository);
	free(exec.words);
	free(exec.script);
	free(exec.summary);
	return result;
}
