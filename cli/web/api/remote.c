// SPDX-License-Identifier: MIT
// The gate's requests that wait for the user, and its jobs.
#include "cli/web/routes.h"
#include "common/shown.h"
#include "policy/client/approvals.h"
#include "policy/client/jobs.h"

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
	cJSON *reply = cJSON_CreateObject();

	add_list(request, reply, "requests", approvals_pending(data_of(request)));
	add_list(request, reply, "jobs", jobs_list(data_of(request)));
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
	else
		request_fail_errno(request, errno, "cannot answer the request in", data);
	cJSON_Delete(waiting);
	return answered;
}

cJSON *api_approve(struct api_request *request)
{
	return answer(request, ANSWER_APPROVED);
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
