// SPDX-License-Identifier: MIT
#include "policy/client/jobs.h"

#include "common/sys.h"
#include "policy/client/job-log.h"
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

	mailbox_set(job, "state",
		    cJSON_CreateString(!code                     ? "done"
				       : code == FAULT_CANCELLED ? "killed"
								 : "failed"));
	if (code) {
		cJSON *message = wire_from_fault(fault);

		mailbox_set(job, "error", cJSON_DetachItemFromObject(message, "error"));
		cJSON_Delete(message);
	}
}

static cJSON *judged(cJSON *job)
{
	static const struct fault silence = { FAULT_IO_ERROR, "its gate has ended without a word" };

	if (jobs_is_running(job) && mailbox_now() > wire_count(job, "updated") + SILENCE)
		jobs_end(job, &silence);
	return job;
}

cJSON *jobs_list(const char *data)
{
	int mailbox = mailbox_open(data, "jobs");
	cJSON *jobs = mailbox < 0 ? NULL : mailbox_list(mailbox), *job;

	cJSON_ArrayForEach (job, jobs)
		judged(job);
	sys_close(mailbox);
	return jobs;
}

cJSON *jobs_get(const char *data, const char *id)
{
	int mailbox = mailbox_open(data, "jobs");
	cJSON *job = mailbox < 0 ? NULL : judged(mailbox_read(mailbox, id));

	sys_close(mailbox);
	return job;
}

int jobs_cancel(const char *data, const char *id)
{
	int mailbox = mailbox_open(data, "jobs"), result = -1;
	cJSON *job = mailbox < 0 || flock(mailbox, LOCK_EX) < 0 ? NULL
								: judged(mailbox_read(mailbox, id));

	if (job && jobs_is_running(job)) {
		mailbox_set(job, "cancelled", cJSON_CreateTrue());
		result = mailbox_write(mailbox, job);
	} else if (job) {
		errno = ESRCH;
	}
	cJSON_Delete(job);
	sys_close(mailbox);
	return result;
}

bool jobs_publish(const char *data, cJSON *job)
{
	int mailbox = mailbox_open(data, "jobs");
	cJSON *before = mailbox < 0 || flock(mailbox, LOCK_EX) < 0
				? NULL
				: mailbox_read(mailbox, wire_string(job, "id"));
	bool cancelled = wire_flag(before, "cancelled");

	if (cancelled)
		mailbox_set(job, "cancelled", cJSON_CreateTrue());
	mailbox_set(job, "updated", cJSON_CreateNumber((double)mailbox_now()));
	if (!cJSON_Compare(before, job, true))
		mailbox_write(mailbox, job);
	cJSON_Delete(before);
	sys_close(mailbox);
	return cancelled;
}

// Background commands are counted apart, or a few quick ones would push a night's log out.
void jobs_tidy(const char *data)
{
	int mailbox = mailbox_open(data, "jobs"), counts[2] = { 0 };
	cJSON *jobs = mailbox < 0 ? NULL : mailbox_list(mailbox), *job;

	cJSON_ArrayForEach (job, jobs)
		counts[wire_flag(job, "background")]++;
	// One that has only just ended may still be waited for.
	cJSON_ArrayForEach (job, jobs) {
		if (counts[wire_flag(job, "background")]-- > MOST_ENDED &&
		    !jobs_is_running(judged(job)) &&
		    mailbox_now() > wire_count(job, "updated") + 1) {
			job_log_remove(mailbox, wire_string(job, "id"));
			mailbox_remove(mailbox, wire_string(job, "id"));
		}
	}
	cJSON_Delete(jobs);
	sys_close(mailbox);
}
