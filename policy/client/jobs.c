// SPDX-License-Identifier: MIT
#include "policy/client/jobs.h"

#include "common/sys.h"
#include "policy/client/mailbox.h"

#include <errno.h>
#include <sys/file.h>

#define MOST_ENDED 50
// Seconds without news, after which a job's gate is taken for dead.
#define SILENCE 30

bool jobs_is_running(const cJSON *job)
{
	return strcmp(wire_string(job, "state"), "running") == 0;
}

void jobs_end(cJSON *job, const struct fault *fault)
{
	enum fault_code code = fault->code;

	board_set(job, "state",
		  cJSON_CreateString(!code                     ? "done"
				     : code == FAULT_CANCELLED ? "killed"
							       : "failed"));
	if (code) {
		cJSON *message = wire_from_fault(fault);

		board_set(job, "error", cJSON_DetachItemFromObject(message, "error"));
		cJSON_Delete(message);
	}
}

static cJSON *judged(cJSON *job)
{
	static const struct fault silence = { FAULT_IO_ERROR, "its gate has ended without a word" };

	if (jobs_is_running(job) && board_now() > wire_count(job, "updated") + SILENCE)
		jobs_end(job, &silence);
	return job;
}

cJSON *jobs_list(const char *data)
{
	int board = board_open(data, "jobs");
	cJSON *jobs = board < 0 ? NULL : board_list(board), *job;

	cJSON_ArrayForEach (job, jobs)
		judged(job);
	sys_close(board);
	return jobs;
}

cJSON *jobs_get(const char *data, const char *id)
{
	int board = board_open(data, "jobs");
	cJSON *job = board < 0 ? NULL : judged(board_read(board, id));

	sys_close(board);
	return job;
}

int jobs_cancel(const char *data, const char *id)
{
	int board = board_open(data, "jobs"), result = -1;
	cJSON *job = board < 0 || flock(board, LOCK_EX) < 0 ? NULL : judged(board_read(board, id));

	if (job && jobs_is_running(job)) {
		board_set(job, "cancelled", cJSON_CreateTrue());
		result = board_write(board, job);
	} else if (job) {
		errno = ESRCH;
	}
	cJSON_Delete(job);
	sys_close(board);
	return result;
}

bool jobs_publish(const char *data, cJSON *job)
{
	int board = board_open(data, "jobs");
	cJSON *before = board < 0 || flock(board, LOCK_EX) < 0
				? NULL
				: board_read(board, wire_string(job, "id"));
	bool cancelled = wire_flag(before, "cancelled");

	if (cancelled)
		board_set(job, "cancelled", cJSON_CreateTrue());
	board_set(job, "updated", cJSON_CreateNumber((double)board_now()));
	board_write(board, job);
	cJSON_Delete(before);
	sys_close(board);
	return cancelled;
}

void jobs_tidy(const char *data)
{
	int board = board_open(data, "jobs");
	cJSON *jobs = board < 0 ? NULL : board_list(board), *job;
	int excess = cJSON_GetArraySize(jobs) - MOST_ENDED;

	// One that has only just ended may still be waited for.
	cJSON_ArrayForEach (job, jobs)
		if (excess-- > 0 && !jobs_is_running(judged(job)) &&
		    board_now() > wire_count(job, "updated") + 1)
			board_remove(board, wire_string(job, "id"));
	cJSON_Delete(jobs);
	sys_close(board);
}
