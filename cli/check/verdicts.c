// SPDX-License-Identifier: MIT
#include "cli/check/verdicts.h"

#include "common/shown.h"
#include "policy/client/wire.h"

struct verdicts verdicts_begin(const struct context *context, const struct options *options)
{
	return (struct verdicts){ context->config,
				  options->given[OPTION_JSON] ? cJSON_CreateArray() : NULL,
				  STATUS_DONE };
}

cJSON *verdicts_give(struct verdicts *verdicts, const char *action, const char *subject,
		     const struct ruling *ruling, const struct fault *fault)
{
	const char *word = fault->code         ? "refused"
			   : ruling->automatic ? "allowed"
					       : "needs approval";
	const char *file = verdicts->config->path ? verdicts->config->path : "";
	cJSON *verdict = wire_append(verdicts->all);

	if (fault->code)
		verdicts->status = (enum status)fault_exit_status(fault->code);
	if (verdicts->all) {
		cJSON_AddStringToObject(verdict, "action", action);
		cJSON_AddStringToObject(verdict, "verdict", word);
		json_add_name(verdict, "file", file);
		json_add_count(verdict, "line", ruling->line);
		cJSON_AddStringToObject(verdict, "message", fault->code ? fault->message : "");
	} else if (fault->code) {
		printf("%s: %s: %s\n", word, fault_name(fault->code), fault->message);
	} else {
		printf("%s: %s (%s:%zu)\n", word, subject, shown(file), ruling->line);
	}
	return verdict;
}

enum status verdicts_end(struct verdicts *verdicts)
{
	if (verdicts->all)
		json_print(verdicts->all);
	return verdicts->status;
}
