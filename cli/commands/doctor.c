// SPDX-License-Identifier: MIT
#include "cli/commands/command.h"
#include "cli/doctor/capture.h"
#include "cli/doctor/checks.h"
#include "cli/output/terminal.h"
#include "cli/supervisor/supervisor.h"
#include "common/sys.h"

#include <errno.h>
#include <stdlib.h>

#define BAD_CONFIG "BAD_CONFIG: "

// A run goes on with the settings that it started with, so its file is read afresh.
static void check_config(struct findings *findings, const struct context *context)
{
	const char *path = context->settings.config;
	char *error = NULL;
	struct config *config = config_load(path, &error);
	int cause = errno;
	cJSON *finding;

	if (config && config->remote_error) {
		finding =
			findings_add(findings, "config", HEALTH_BROKEN, "%s", config->remote_error);
		findings_advise(finding, "Until it is mended, every remote request is refused.");
	} else if (config) {
		finding = findings_add(findings, "config", HEALTH_OK, "The settings are in %s.",
				       terminal_path(path));
	} else if (cause == ENOENT) {
		finding =
			findings_add(findings, "config", HEALTH_OK,
				     "There is no %s, so the defaults apply.", terminal_path(path));
	} else {
		finding = findings_add(findings, "config", HEALTH_BROKEN, "%s",
				       error ? error : strerror(cause));
		findings_advise(finding, "This run is not affected. Mend it from outside the run.");
	}
	json_add_name(finding, "path", path);
	config_free(config);
	free(error);
}

// In a sandbox, or with the run's settings gone, this process cannot find what the supervisor
// keeps, and could not take a canary out of the log again.
static bool is_cut_off(const struct context *context)
{
	return supervisor_answers() &&
	       (!getenv(SETTINGS_VARIABLE) || settings_view() != context->settings.view);
}

static void examine(struct findings *findings, const struct context *context)
{
	check_coverage(findings, context);
	check_clients(findings, context);
	if (is_cut_off(context)) {
		findings_advise(
			findings_add(findings, "trash", HEALTH_NOTE,
				     "The run's trash cannot be examined from a sandbox or an "
				     "emptied environment."),
			"Run `belay doctor` outside it too.");
		return;
	}
	check_config(findings, context);
	check_secrets(findings, context);
	if (!check_trash(findings, context))
		return;
	check_usage(findings, context);
	check_folder(findings, context);
	check_doors(findings, context);
}

static enum status diagnose(struct context *context, const struct options *options)
{
	struct capture capture = capture_begin();
	enum status status = context_open(context, options->given[OPTION_CONFIG]);
	struct findings findings = { 0 };
	char error[CAPTURE_SIZE];

	capture_end(capture, error);
	if (status == STATUS_REFUSED) {
		fprintf(stderr, "belay: %s\n", error);
		return status;
	}
	if (status == STATUS_DONE)
		examine(&findings, context);
	else if (text_starts_with(error, BAD_CONFIG))
		findings_advise(findings_add(&findings, "config", HEALTH_BROKEN, "%s",
					     error + strlen(BAD_CONFIG)),
				"No run can start until it is mended; see `man belay.ini`.");
	else
		findings_add(&findings, "install", HEALTH_BROKEN, "%s", error);
	if (options->given[OPTION_JSON])
		findings_print_json(&findings);
	else
		findings_print(&findings);
	return findings.broken ? STATUS_FAILED : STATUS_DONE;
}

const struct command belay_doctor = {
	.name = "doctor",
	.synopsis = "[--json] [--config FILE]",
	.summary = "Try out each of belay's guards, and say what is covered here",
	.help = "  --json          as JSON\n"
		"  --config FILE   read FILE instead of ~/.config/belay/belay.ini\n"
		"\nThe exit status is 1 if something is broken.\n"
		"\nExample:\n  belay run -- belay doctor\n",
	.takes = TAKES(JSON),
	.opens_context = true,
	.run = diagnose,
};
