// SPDX-License-Identifier: MIT
#include "cli/mcp/tools.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/client/jobs.h"

#include <errno.h>
#include <poll.h>

#define LOOK_EVERY_MS 50
#define LONGEST_WAIT 50 // seconds
#define MOST_LISTED 100

// clang-format off
static const struct field job_list[] = {
	LIST_OF("jobs", "Oldest first", FIELDS(
		MUST("id", STRING, "For job_list and job_cancel"),
		MUST("state", STRING, "running, done, failed or killed"),
		MUST("summary", TEXT, "What it does"),
		MAY("bytes", NUMBER, "So far"),
		MAY("total_bytes", NUMBER, "In all"),
		MAY("files", NUMBER, "So far"),
		MAY("total_files", NUMBER, "In all"),
		MAY("error", OBJECT, "The code and message, if it did not end well"))),
	{ 0 },
};
// clang-format on

static cJSON *result_of(cJSON *jobs)
{
	cJSON *result = cJSON_CreateObject();

	cJSON_AddItemToObject(result, "jobs", jobs);
	return result;
}

static cJSON *fail(const struct tool_work *work, const char *id)
{
	if (errno == ENOENT)
		fault_set(work->fault, FAULT_NOT_FOUND, "there is no job %s; job_list names them",
			  shown(id));
	else
		fault_errno(work->fault, "cannot reach job %s", shown(id));
	return NULL;
}

static cJSON *await_end(const struct tool_work *work, const char *id, uint64_t seconds)
{
	int64_t deadline =
		sys_uptime() +
		(int64_t)(seconds < LONGEST_WAIT ? seconds : LONGEST_WAIT) * NS_PER_SECOND;
	cJSON *job, *jobs;

	while ((job = jobs_get(work->settings->data, id)) && jobs_is_running(job) &&
	       sys_uptime() < deadline) {
		cJSON_Delete(job);
		if (tools_check_wanted(work->fault) < 0)
			return NULL;
		poll(NULL, 0, LOOK_EVERY_MS);
	}
	if (!job)
		return fail(work, id);
	jobs = cJSON_CreateArray();
	cJSON_AddItemToArray(jobs, job);
	return result_of(jobs);
}

static cJSON *list(const struct tool_work *work, const cJSON *arguments)
{
	const char *id = wire_string(arguments, "id");
	cJSON *jobs;

	if (*id)
		return await_end(work, id, wire_count(arguments, "wait"));
	jobs = jobs_list(work->settings->data);
	if (!jobs) {
		fault_errno(work->fault, "cannot read the jobs");
		return NULL;
	}
	for (int excess = cJSON_GetArraySize(jobs) - MOST_LISTED; excess > 0; excess--)
		cJSON_DeleteItemFromArray(jobs, 0);
	return result_of(jobs);
}

static cJSON *cancel(const struct tool_work *work, const cJSON *arguments)
{
	const char *id = wire_string(arguments, "id");

	if (jobs_cancel(work->settings->data, id) < 0 && errno != ESRCH)
		return fail(work, id);
	return await_end(work, id, LONGEST_WAIT);
}

// clang-format off
const struct own_tool tool_job_list = {
	{ "job_list", "Follow transfers",
	  "Shows the remote transfers that are running and the latest that have ended. When a tool has answered with state \"running\", call this with that job's id and a wait, to learn how it ends.",
	  0,
	  FIELDS(MAY("id", STRING, "Only this job"),
		 MAY("wait", NUMBER, "With id: seconds to wait for its end, 50 at most")),
	  job_list },
	list,
};

const struct own_tool tool_job_cancel = {
	{ "job_cancel", "Stop a transfer",
	  "Stops a running transfer and clears away its unfinished file; the files that it has finished stay. Gives the job as it ended: killed, or done if it was too late.",
	  TRAIT_CHANGES | TRAIT_IDEMPOTENT,
	  FIELDS(MUST("id", STRING, "From job_list, or from the tool that began it")),
	  job_list },
	cancel,
};
// clang-format on
