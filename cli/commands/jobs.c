// SPDX-License-Identifier: MIT
#include "policy/client/jobs.h"

#include "cli/commands/command.h"
#include "cli/output/json.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/client/job-log.h"

#include <poll.h>
#include <unistd.h>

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

static enum status report_missing(const char *id)
{
	if (errno == ENOENT)
		return report(FAULT_NOT_FOUND, "there is no job %s; `belay jobs` lists them",
			      shown(id));
	return report_errno(errno, "cannot reach job %s", shown(id));
}

// Cancelling waits too, so that the server has been cleared up when it returns.
static enum status wait_for(const char *data, const char *id, bool cancel, bool json)
{
	cJSON *job =
		cancel && jobs_cancel(data, id) < 0 && errno != ESRCH ? NULL : await_end(data, id);
	struct fault fault = { 0 };

	if (!job)
		return report_missing(id);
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

// The reader may be at the terminal where approvals are given, so a server cannot send it escapes.
static void print_output(char *bytes, size_t size)
{
	bool is_terminal = isatty(STDOUT_FILENO);

	for (size_t i = 0; i < size && is_terminal; i++) {
		unsigned char byte = (unsigned char)bytes[i];
		bool is_c1 = byte == 0xc2 && i + 1 < size &&
			     ((unsigned char)bytes[i + 1] & 0xe0) == 0x80;

		if (is_c1)
			bytes[i + 1] = '?';
		if (is_c1 || (byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t'))
			bytes[i] = '?';
	}
	fwrite(bytes, 1, size, stdout);
}

// Prints from *offset to the present end.
static int print_log(int log, uint64_t *offset)
{
	char bytes[64 * 1024];
	ssize_t got;

	for (uint64_t wanted = *offset; (got = job_log_read(log, offset, bytes, sizeof(bytes))) > 0;
	     wanted = *offset) {
		if (*offset > wanted)
			printf("\n[belay: %s of the log's middle were dropped]\n",
			       shown_size(*offset - wanted));
		print_output(bytes, (size_t)got);
		*offset += (uint64_t)got;
	}
	return got < 0 || fflush(stdout) != 0 ? -1 : 0;
}

// The job is looked at before the log, so that nothing it printed last is missed.
static enum status show_log(const char *data, const char *id, bool follows)
{
	cJSON *job = jobs_get(data, id);
	struct fault fault = { 0 };
	uint64_t offset = 0;
	int log, result;

	if (!job)
		return report_missing(id);
	log = job_log_open(data, id);
	result = log < 0 ? -1 : print_log(log, &offset);
	while (result == 0 && follows && jobs_is_running(job)) {
		poll(NULL, 0, LOOK_EVERY_MS);
		cJSON_Delete(job);
		job = jobs_get(data, id);
		result = print_log(log, &offset);
	}
	if (log < 0 && errno == ENOENT)
		fault_set(&fault, FAULT_NOT_FOUND,
			  "job %s has no log, as it is a transfer or its output went to its caller",
			  shown(id));
	else if (result < 0)
		fault_errno(&fault, "cannot show the log of job %s", shown(id));
	else if (follows)
		wire_to_fault(job, &fault);
	sys_close(log);
	cJSON_Delete(job);
	return fault.code ? report_fault(&fault) : STATUS_DONE;
}

static enum status run_jobs(struct context *context, const struct options *options)
{
	const char *verb = options->operands[0];
	bool json = options->given[OPTION_JSON], follows = options->given[OPTION_FOLLOW];

	if (options->operand_count == 2 && strcmp(verb, "log") == 0)
		return json ? report_usage(
				      "jobs",
				      "a log is not JSON; for that use `belay call job_log id=ID`")
			    : show_log(context->settings.data, options->operands[1], follows);
	if (follows)
		return report_usage("jobs", "--follow goes with `log ID`");
	if (!verb)
		return list(context->settings.data, json);
	if (options->operand_count != 2 ||
	    (strcmp(verb, "cancel") != 0 && strcmp(verb, "wait") != 0))
		return report_usage("jobs", "expected `cancel ID`, `wait ID` or `log ID`");
	return wait_for(context->settings.data, options->operands[1], strcmp(verb, "cancel") == 0,
			json);
}

const struct command belay_jobs = {
	.name = "jobs",
	.synopsis = "[cancel ID | wait ID | log ID [--follow]] [--json]",
	.summary = "Follow remote transfers and commands, or stop one",
	.help = "  cancel ID       stop it, and remove what it has left unfinished\n"
		"  wait ID         wait for it, and fail if it does\n"
		"  log ID          print what a command has printed\n"
		"  --follow        go on until it ends, and fail if it does\n"
		"  --json          as JSON\n"
		"\nExample:\n  belay jobs wait \"$(s3 cp --background big.tar s3://NAME/)\"\n",
	.takes = TAKES(JSON) | TAKES(FOLLOW),
	.most_operands = 2,
	.run = run_jobs,
};
