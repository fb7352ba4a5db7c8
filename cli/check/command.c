// SPDX-License-Identifier: MIT
// The verdict on a command for an SSH host.
#include "cli/check/check.h"
#include "cli/check/verdicts.h"
#include "common/shown.h"
#include "policy/rules/commands.h"
#include "policy/rules/hosts.h"
#include "shims/ssh/invocation.h"

#include <stdlib.h>

// Returns the words as they would be run, to be freed, or NULL.
static char *judge(const struct config *config, const struct invocation *invocation,
		   struct ruling *ruling, struct fault *fault)
{
	const struct config_host *host = hosts_find(config, invocation->host, fault);
	struct shell_line line;
	char *words = NULL;

	if (!host || hosts_check_login(host, invocation->user, invocation->port, fault) < 0 ||
	    (*invocation->root && !hosts_find_root(config, host, invocation->root, fault)))
		return NULL;
	if (commands_decide(config, host, invocation->command, &line, ruling, fault) == 0 &&
	    !(words = shell_join(line.commands, line.count, SHELL_TO_SHOW)))
		fault_errno(fault, "cannot check");
	shell_clear(&line);
	return words;
}

// The fault may already say why the command line is refused.
static enum status give_verdict(struct verdicts verdicts, const struct invocation *invocation,
				struct fault *fault)
{
	struct ruling ruling = { 0 };
	char *words = fault->code ? NULL : judge(verdicts.config, invocation, &ruling, fault);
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
		status = give_verdict(verdicts_begin(context, options), &invocation, &fault);
	invocation_clear(&invocation);
	return status;
}
