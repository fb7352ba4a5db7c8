// SPDX-License-Identifier: MIT
#include "policy/client/jobs.h"

#include "cli/commands/command.h"
#include "cli/output/json.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "common/shown.h"
#include "common/sys.h"

#include <poll.h>

#define LOOK_EVERY_MS 50

static void print_job(const cJSON *job)
{
	uint64_t bytes = wire_count(job, "bytes"), total = wire_count(job, "total_bytes");
	const cJSON *error = wire_member(job, "error");

	printf("%s  %s  %-7s  ", wire_string(job, "id"),
	       shown_time((int64_t)wire_count(job, "time") * NS_PER_SECOND),
	       wire_string(job, "state"));
	if (bytes < total)
		printf("%3.0f%%", 100.0 * (double)bytes / (double)total);
	else
		fputs(total || (!error && !jobs_is_running(job)) ? "100%" : "    ", stdout);
	printf("  %s\n", wire_string(job, "summary"));
	if (error && strcmp(wire_string(job, "state"), "failed") == 0)
		printf("    %s: %s\n", wire_string(error, "code"), wire_string(error, "message"));
}

static enum status list(const char *data, bool json)
{
	cJSON *jobs = jobs_list(data);
	const cJSON *job;

	if (!jobs)
		return report_errno(errno, "cannot read the jobs in %s", shown(data));
	if (json) {
		json_print(jobs);
		return STATUS_DONE;
	}
	cJSON_ArrayForEach (job, jobs)
		print_job(job);
	if (!jobs->child)
		fputs("There are no jobs.\n", stderr);
	cJSON_Delete(jobs);
	return STATUS_DONE;
}

static cJSON *await_end(const char *data, const char *id)
{
	cJSON *job;

	while ((job = jobs_get(data, id)) && jobs_is_running(job)) {
		observer_show_bytes(job);
		cJSON_Delete(job);
		poll(NULL, 0, LOOK_EVERY_MS);
	}
	terminal_progress_end();
	return job;
}

// Cancelling waits too, so that the server has been cleared up when it returns.
static enum status follow(const char *data, const char *id, bool cancel, bool json)
{
	cJSON *job =
		cancel && jobs_cancel(data, id) < 0 && errno != ESRCH ? NULL : await_end(data, id);
	struct fault fault = { 0 };

	if (!job && errno == ENOENT)
		return report(FAULT_NOT_FOUND, "there is no job %s; `belay jobs` lists them",
			      shown(id));
	if (!job)
		return report_errno(errno, "cannot reach job %s", shown(id));
	wire_to_fault(job, &fault);
	if (json) {
		json_print(job);
	} else {
		print_job(job);
		cJSON_Delete(job);
	}
	if (cancel && fault.code != FAULT_CANCELLED)
		return report(FAULT_NOT_FOUND, "job %s had ended already", shown(id));
	return cancel || !fault.code ? STATUS_DONE : report_fault(&fault);
}

static enum status run_jobs(struct context *context, const struct options *options)
{
	const char *verb = options->operands[0];
	bool json = options->given[OPTION_JSON];

	if (!verb)
		return list(context->settings.data, json);
	if (options->operand_count != 2 ||
	    (strcmp(verb, "cancel") != 0 && strcmp(verb, "wait") != 0))
		return report_usage("jobs", "expected `cancel ID` or `wait ID`");
	return follow(context->settings.data, options->operands[1], strcmp(verb, "cancel") == 0,
		      json);
}

const struct command belay_jobs = {
	.name = "jobs",
	.synopsis = "[cancel ID | wait ID] [--json]",
	.summary = "Show the progress of remote transfers, or stop one",
	.help = "  cancel ID       stop it, and remove what it has left unfinished\n"
		"  wait ID         wait for it, and fail if it does\n"
		"  --json          as JSON\n"
		"\nExample:\n  belay jobs wait \"$(s3 cp --background big.tar s3://NAME/)\"\n",
	.takes = TAKES(JSON),
	.most_operands = 2,
	.run = run_jobs,
};
