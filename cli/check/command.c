// SPDX-License-Identifier: MIT
// The verdict on a command for an SSH host.
#include "cli/check/check.h"
#include "cli/check/verdicts.h"
#include "common/shown.h"
#include "policy/rules/commands.h"
#include "policy/rules/hosts.h"
#include "shims/ssh/invocation.h"

#include <stdlib.h>

// Only the gate can look at the host, for a wildcard, a "~" or a cd.
static char *judge_at_gate(const struct context *context, const struct invocation *invocation,
			   struct ruling *ruling, struct fault *fault)
{
	cJSON *arguments = invocation_arguments(invocation), *result;
	char *words = NULL;

	cJSON_AddTrueToObject(arguments, "dry_run");
	result = check_ask_gate(context, "ssh_exec", arguments, fault);
	if (result) {
		*ruling = (struct ruling){ .automatic = !wire_flag(result, "needs_approval"),
					   .line = wire_count(result, "line") };
		words = strdup(wire_string(result, "command"));
	}
	cJSON_Delete(result);
	return words;
}

// Returns the words as they would be run, to be freed, or NULL.
static char *judge(const struct context *context, const struct invocation *invocation,
		   struct ruling *ruling, struct fault *fault)
{
	const struct config *config = context->config;
	const struct config_host *host = hosts_find_login(
		config, invocation->host, invocation->user, invocation->port, fault);
	struct shell_line line;
	char *words = NULL;

	if (!host || (*invocation->root && !hosts_find_root(config, host, invocation->root, fault)))
		return NULL;
	if (commands_decide(config, host, invocation->command, &line, ruling, fault) == 0) {
		if (commands_need_expansion(config, host, &line) ||
		    invocation->timeout > host->timeout)
			words = judge_at_gate(context, invocation, ruling, fault);
		else
			words = shell_join(line.commands, line.count, SHELL_TO_SHOW);
	}
	if (!words && !fault->code)
		fault_errno(fault, "cannot check");
	shell_clear(&line);
	return words;
}

// The fault may already say why the command line is refused.
static enum status give_verdict(const struct context *context, struct verdicts verdicts,
				const struct invocation *invocation, struct fault *fault)
{
	struct ruling ruling = { 0 };
	char *words = fault->code ? NULL : judge(context, invocation, &ruling, fault);
	char *subject = NULL;
	cJSON *verdict;

	if (words && asprintf(&subject, "run on %s: %s", shown(invocation->host), words) < 0) {
		subject = NULL;
		fault_errno(fault, "cannot check");
	}
	verdict = verdicts_give(&verdicts, "exec", subject, &ruling, fault);
	json_add_name(verdict, "host", invocation->host);
	cJSON_AddStringToObject(verdict, "command", words ? words : "");
	free(subject);
	free(words);
	return verdicts_end(&verdicts);
}

enum status check_ssh(const struct context *context, const struct options *options)
{
	struct invocation invocation;
	struct fault fault = { 0 };
	enum status status;

	if (invocation_parse(&invocation, options->operand_count, options->operands, &fault) == 0 &&
	    !invocation.command)
		fault_set(&fault, FAULT_USAGE, "expected a host and a command after ssh");
	if (fault.code == FAULT_USAGE)
		status = report_fault(&fault);
	else
		status = give_verdict(context, verdicts_begin(context, options), &invocation,
				      &fault);
	invocation_clear(&invocation);
	return status;
}
