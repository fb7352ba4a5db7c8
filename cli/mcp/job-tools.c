// SPDX-License-Identifier: MIT
#include "cli/mcp/tools.h"
#include "common/shown.h"
#include "common/sys.h"
#include "policy/client/job-log.h"
#include "policy/client/jobs.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define LOOK_EVERY_MS 50
#define LONGEST_WAIT 50 // seconds
#define MOST_LISTED 100
#define USUAL_LOG_BYTES ((size_t)32 << 10)
#define MOST_LOG_BYTES ((size_t)256 << 10)
// What a character can have after its first byte.
#define LONGEST_TAIL 3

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
		MAY("exit_status", NUMBER, "Of a command that has exited"),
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

static uint64_t size_of(int log)
{
	return (uint64_t)MAX(lseek(log, 0, SEEK_END), 0);
}

// Returns the job once it has ended, or the time is up, or `log` has grown past `seen`.
static cJSON *await_news(const struct tool_work *work, const char *id, uint64_t seconds, int log,
			 uint64_t seen)
{
	int64_t deadline = sys_uptime() + (int64_t)MIN(seconds, LONGEST_WAIT) * NS_PER_SECOND;
	cJSON *job;

	while ((job = jobs_get(work->settings->data, id)) && jobs_is_running(job) &&
	       sys_uptime() < deadline && (log < 0 || size_of(log) <= seen)) {
		cJSON_Delete(job);
		if (tools_check_wanted(work->fault) < 0)
			return NULL;
		poll(NULL, 0, LOOK_EVERY_MS);
	}
	return job ? job : fail(work, id);
}

static cJSON *await_end(const struct tool_work *work, const char *id, uint64_t seconds)
{
	cJSON *job = await_news(work, id, seconds, -1, 0), *jobs;

	if (!job)
		return NULL;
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

// The length without a last character that is cut short, which the next read gets whole.
static size_t whole_characters(const char *bytes, size_t size)
{
	uint32_t code;

	for (size_t back = 1; back <= LONGEST_TAIL && back < size; back++)
		if ((bytes[size - back] & 0xc0) == 0xc0)
			return text_character(bytes + size - back, back, &code) ? size
										: size - back;
	return size;
}

static int add_content(cJSON *result, int log, const cJSON *arguments)
{
	uint64_t asked = wire_count(arguments, "max_bytes"), size = size_of(log),
		 offset = wire_count(arguments, "offset");
	size_t most = asked ? MIN(asked, MOST_LOG_BYTES) : USUAL_LOG_BYTES,
	       room = most * JOB_LOG_MOST_GROWTH + 1;
	char *bytes = malloc(most + room);
	struct text content;
	ssize_t got;

	if (wire_flag(arguments, "tail") && size > most)
		offset = MAX(offset, size - most);
	if (!bytes || (got = job_log_read(log, &offset, bytes, most)) < 0) {
		free(bytes);
		return -1;
	}
	if ((size_t)got == most)
		got = (ssize_t)whole_characters(bytes, most);
	content = text_over(bytes + most, room);
	job_log_add_text(&content, bytes, (size_t)got);
	cJSON_AddNumberToObject(result, "size",
				(double)MAX(size, got ? offset + (uint64_t)got : 0));
	cJSON_AddNumberToObject(result, "offset", (double)offset);
	cJSON_AddNumberToObject(result, "next_offset", (double)(offset + (uint64_t)got));
	cJSON_AddStringToObject(result, "content", content.bytes);
	free(bytes);
	return 0;
}

static cJSON *read_log(const struct tool_work *work, const cJSON *arguments)
{
	static const char *const kept[] = { "state", "exit_status", "error" };
	const char *id = wire_string(arguments, "id");
	int log = job_log_open(work->settings->data, id);
	cJSON *job = await_news(work, id, log < 0 ? 0 : wire_count(arguments, "wait"), log,
				wire_count(arguments, "offset"));
	cJSON *result = cJSON_CreateObject();
	int status = job ? 0 : -1;

	for (size_t i = 0; i < COUNT_OF(kept); i++)
		cJSON_AddItemToObject(result, kept[i],
				      cJSON_DetachItemFromObjectCaseSensitive(job, kept[i]));
	if (job && log < 0)
		status = fault_set(
			work->fault, FAULT_NOT_FOUND,
			"job %s has no log, as it is a transfer or its output went to its caller; follow it with job_list",
			shown(id));
	else if (job && add_content(result, log, arguments) < 0)
		status = fault_errno(work->fault, "cannot read the log of job %s", shown(id));
	sys_close(log);
	cJSON_Delete(job);
	if (status == 0)
		return result;
	cJSON_Delete(result);
	return NULL;
}

// clang-format off
const struct own_tool tool_job_log = {
	{ "job_log", "Read a command's output",
	  "Reads what a command from ssh_exec has printed, both streams together, while it runs or afterwards. To follow one in the background, pass the last next_offset as offset, with a wait.",
	  0,
	  FIELDS(MUST("id", STRING, "The job from ssh_exec"),
		 MAY("offset", NUMBER, "The byte to start at; 0 by default"),
		 MAY("tail", FLAG, "Skip ahead to the last max_bytes"),
		 MAY("max_bytes", COUNT, "32768 by default, 262144 at most"),
		 MAY("wait", NUMBER, "Seconds to wait for output past offset, 50 at most")),
	  FIELDS(MUST("state", STRING, "running, done, failed or killed"),
		 MAY("exit_status", NUMBER, "If it has exited"),
		 MAY("error", OBJECT, "The code and message, if it did not end well"),
		 MUST("size", NUMBER, "Of all its output so far"),
		 MUST("offset", NUMBER, "The byte at which content starts. Of over 128 MiB, the middle is dropped"),
		 MUST("next_offset", NUMBER, "Pass it as offset to read on"),
		 MUST("content", TEXT, "Bytes that are not text are replaced by U+FFFD")) },
	read_log,
};

const struct own_tool tool_job_list = {
	{ "job_list", "Follow jobs",
	  "Shows the remote transfers and commands that are running and the latest that have ended. When a tool has answered with state \"running\", call this with that job's id and a wait, to learn how it ends.",
	  0,
	  FIELDS(MAY("id", STRING, "Only this job"),
		 MAY("wait", NUMBER, "With id: seconds to wait for its end, 50 at most")),
	  job_list },
	list,
};

const struct own_tool tool_job_cancel = {
	{ "job_cancel", "Stop a job",
	  "Ends a command on its host, or stops a transfer and clears away its unfinished file; the files that it has finished stay. Gives the job as it ended: killed, or done if it was too late.",
	  TRAIT_CHANGES | TRAIT_IDEMPOTENT,
	  FIELDS(MUST("id", STRING, "From job_list, or from the tool that began it")),
	  job_list },
	cancel,
};
// clang-format on
