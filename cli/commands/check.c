// SPDX-License-Identifier: MIT
#include "cli/check/check.h"
#include "common/path.h"
#include "common/shown.h"
#include "policy/rules/rules.h"

static enum status check_command(const struct context *context, const struct options *options)
{
	const char *shim = path_name(options->operands[0]);

	if (strcmp(shim, "ssh") == 0)
		return check_ssh(context, options);
	if (strcmp(shim, "scp") == 0)
		return check_scp(context, options);
	for (enum storage_kind kind = 0; kind < STORAGE_KIND_COUNT; kind++)
		if (strcmp(shim, rules_scheme(kind)) == 0)
			return check_storage(context, options);
	return report_usage("check", "the policy rules on s3, fds, ftp, ssh and scp, not on %s",
			    shown(shim));
}

static enum status check(struct context *context, const struct options *options)
{
	if (context->config_error || context->config->remote_error)
		return report(FAULT_BAD_CONFIG, "%s",
			      context->config_error ? context->config_error
						    : context->config->remote_error);
	if (options->given[OPTION_PIN] && !options->given[OPTION_SCAN])
		return report_usage("check", "--pin goes with --scan ALIAS");
	if (options->given[OPTION_SCAN])
		return options->operand_count
			       ? report_usage("check", "--scan takes one alias, and no command")
			       : check_scan(context, options);
	return options->operand_count ? check_command(context, options)
				      : check_policy(context, options);
}

const struct command belay_check = {
	.name = "check",
	.synopsis = "[--json] [--config FILE] [--scan ALIAS [--pin] | -- SHIM ARGUMENT...]",
	.summary = "Validate the policy, or say what it makes of a command, and run nothing",
	.help = "  --json          as JSON\n"
		"  --scan ALIAS    print the fingerprints of an SSH host\n"
		"  --pin           and write the best one into its section\n"
		"\nThe status is 77 if the command would be refused.\n"
		"\nExamples:\n  belay check -- s3 rm --recursive s3://NAME/logs/\n"
		"  belay check -- ssh ALIAS 'nvidia-smi | head'\n",
	.takes = TAKES(JSON) | TAKES(SCAN) | TAKES(PIN) | TAKES_COMMAND,
	.most_operands = ANY_NUMBER,
	.run = check,
};
