// SPDX-License-Identifier: MIT
// The gate's requests that wait for the user, and its jobs.
#include "cli/web/routes.h"
#include "common/shown.h"
#include "policy/client/approvals.h"
#include "policy/client/job-log.h"
#include "policy/client/jobs.h"

#include <stdlib.h>
#include <sys/param.h>

#define LOG_PAGE ((size_t)64 * 1024)

static const char *data_of(const struct api_request *request)
{
	return request->service->context->settings.data;
}

static void add_list(struct api_request *request, cJSON *reply, const char *key, cJSON *list)
{
	if (list)
		cJSON_AddItemToObject(reply, key, list);
	else
		request_fail_errno(request, errno, "cannot read the requests and jobs in",
				   data_of(request));
}

cJSON *api_remote(struct api_request *request)
{
	const char *data = data_of(request);
	cJSON *reply = cJSON_CreateObject(), *each;

	add_list(request, reply, "requests", approvals_pending(data));
	add_list(request, reply, "jobs", jobs_list(data));
	add_list(request, reply, "grants", grants_list(data));
	cJSON_ArrayForEach (each, cJSON_GetObjectItem(reply, "requests"))
		cJSON_AddBoolToObject(each, "grantable",
				      grants_can_cover(each) && grants_run_lives(data, each));
	cJSON_ArrayForEach (each, cJSON_GetObjectItem(reply, "jobs")) {
		int log = job_log_open(data, wire_string(each, "id"));

		cJSON_AddBoolToObject(each, "has_log", log >= 0);
		sys_close(log);
	}
	wire_make_printable(reply);
	return reply;
}

// By its whole digest, so that the answer is to the very request that was shown.
static cJSON *answer(struct api_request *request, enum answer given)
{
	const char *digest = request_text(request, "digest"), *data = data_of(request);
	cJSON *waiting, *answered = NULL;
	const cJSON *each;

	if (!digest)
		return request_fail(request, FAULT_USAGE,
				    "digest must be one that /api/remote gave");
	waiting = approvals_pending(data);
	if (waiting)
		errno = ENOENT;
	cJSON_ArrayForEach (each, waiting) {
		if (strcmp(wire_string(each, "digest"), digest) == 0)
			answered = approvals_answer(data, wire_string(each, "id"), given, "web");
	}
	if (answered)
		wire_make_printable(answered);
	else if (errno == ENOENT)
		request_fail(request, FAULT_NOT_FOUND,
			     "this request no longer waits: it was answered, or withdrawn");
	else if (given == ANSWER_GRANTED && (errno == EPERM || errno == ESRCH))
		request_fail(request, FAULT_CHANGED, "%s; approve it once instead",
			     errno == ESRCH ? "the run of this request has ended"
					    : "no grant can cover this request");
	else
		request_fail_errno(request, errno, "cannot answer the request in", data);
	cJSON_Delete(waiting);
	return answered;
}

cJSON *api_approve(struct api_request *request)
{
	bool for_run = false;

	if (!request_switch(request, "for_run", &for_run))
		return NULL;
	return answer(request, for_run ? ANSWER_GRANTED : ANSWER_APPROVED);
}

cJSON *api_deny(struct api_request *request)
{
	return answer(request, ANSWER_DENIED);
}

cJSON *api_cancel(struct api_request *request)
{
	const char *id = request_text(request, "id");

	if (!id)
		return request_fail(request, FAULT_USAGE, "id must be that of a job");
	if (jobs_cancel(data_of(request), id) == 0)
		return cJSON_CreateObject();
	if (errno == ENOENT)
		return request_fail(request, FAULT_NOT_FOUND, "there is no job %s", shown(id));
	if (errno == ESRCH)
		return request_fail(request, FAULT_CHANGED, "this job has ended already");
	return request_fail_errno(request, errno, "cannot cancel job", id);
}

cJSON *api_revoke(struct api_request *request)
{
	const char *id = request_text(request, "id");
	cJSON *grant;

	if (!id)
		return request_fail(request, FAULT_USAGE, "id must be that of a grant");
	grant = grants_revoke(data_of(request), id);
	if (!grant)
		return request_fail_errno(request, errno, "cannot revoke", id);
	wire_make_printable(grant);
	return grant;
}

// The end of a job's output, where the news is.
cJSON *api_log(struct api_request *request)
{
	const char *id = request_text(request, "id");
	const size_t text_size = JOB_LOG_MOST_GROWTH * LOG_PAGE + 1;
	char *bytes = malloc(LOG_PAGE + text_size);
	int log = job_log_open(data_of(request), id ? id : "");
	uint64_t offset = 0;
	cJSON *reply = NULL;
	struct stat status;
	ssize_t length = -1;

	if (bytes && log >= 0 && fstat(log, &status) == 0) {
		offset = (uint64_t)status.st_size - MIN((uint64_t)status.st_size, LOG_PAGE);
		length = job_log_read(log, &offset, bytes, LOG_PAGE);
	}
	if (length < 0) {
		request_fail_errno(request, errno, "cannot read the log of job", id ? id : "");
	} else {
		struct text text = text_over(bytes + LOG_PAGE, text_size);

		job_log_add_text(&text, bytes, (size_t)length);
		reply = cJSON_CreateObject();
		cJSON_AddStringToObject(reply, "text", text.bytes);
		json_add_count(reply, "offset", offset);
	}
	sys_close(log);
	free(bytes);
	return reply;
}
