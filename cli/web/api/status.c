// SPDX-License-Identifier: MIT
// The trash as a whole: whether it has changed, which is cheap to ask, and its size, which is not.
#include "cli/gc.h"
#include "cli/web/routes.h"

#include <stdlib.h>

// The policy may have gained a remote since the server started, so it is read again.
static bool has_remotes(const struct context *context)
{
	char *error = NULL;
	struct config *config = config_load(context->settings.config, &error);
	bool found = config && config->storage_count + config->host_count > 0;

	config_free(config);
	free(error);
	return found || context_has_remotes(context);
}

cJSON *api_status(struct api_request *request)
{
	cJSON *reply = cJSON_CreateObject();
	const char *home = request->service->home;

	json_add_count(reply, "revision", service_revision(request->service));
	json_add_count(reply, "done", request->service->done);
	json_add_count(reply, "total", request->service->total);
	cJSON_AddBoolToObject(reply, "remotes", has_remotes(request->service->context));
	json_add_count(reply, "retention_days",
		       request->service->context->config->trash.retention_days);
	json_add_name(reply, "home", home ? home : "/");
	return reply;
}

cJSON *api_usage(struct api_request *request)
{
	const struct service *service = request->service;
	char words[GC_DESCRIPTION_SIZE];
	struct usage usage;
	uint64_t newest = 0;
	cJSON *reply;

	// The newest first, so that the figures cover all up to it.
	if (trash_count(service->root, &(size_t){ 0 }, &newest, &request->fault) < 0)
		return NULL;
	if (gc_usage(service->context, &usage) < 0)
		return request_fail_errno(request, errno, "cannot read the trash at",
					  service->root);
	reply = cJSON_CreateObject();
	json_add_count(reply, "size", usage.total);
	json_add_count(reply, "cap", usage.cap);
	json_add_count(reply, "operations", usage.operations);
	json_add_count(reply, "retention_days", service->context->config->trash.retention_days);
	cJSON_AddStringToObject(reply, "state", usage_state_name(usage_state(&usage)));
	cJSON_AddStringToObject(reply, "message", gc_describe_usage(words, &usage));
	json_add_id(reply, "newest", newest, 0);
	return reply;
}
