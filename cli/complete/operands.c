// SPDX-License-Identifier: MIT
#include "cli/complete/operands.h"

#include "cli/mcp/tools.h"
#include "policy/client/approvals.h"
#include "policy/client/jobs.h"

void offer_requests(struct offer *offer)
{
	cJSON *requests = offer->context ? approvals_pending(offer->context->settings.data) : NULL;
	const cJSON *request;

	cJSON_ArrayForEach (request, requests)
		offer_word(offer, wire_string(request, "id"), wire_string(request, "summary"));
	cJSON_Delete(requests);
}

void offer_jobs(struct offer *offer)
{
	const cJSON *job;
	cJSON *jobs;

	if (offer->operand_count == 0) {
		offer_each(offer, "cancel wait");
		return;
	}
	jobs = offer->context ? jobs_list(offer->context->settings.data) : NULL;
	cJSON_ArrayForEach (job, jobs)
		if (jobs_is_running(job) || strcmp(offer->operands[0], "wait") == 0)
			offer_word(offer, wire_string(job, "id"), wire_string(job, "summary"));
	cJSON_Delete(jobs);
}

void offer_hosts(struct offer *offer)
{
	const struct config *config = offer->context ? offer->context->config : NULL;

	for (size_t i = 0; config && !config->remote_error && i < config->host_count; i++)
		offer_word(offer, config->hosts[i].name, config->hosts[i].host);
}

void offer_shims(struct offer *offer)
{
	if (offer->operand_count == 0)
		offer_each(offer, "s3 fds ftp ssh scp");
	else if (strcmp(offer->operands[0], "scp") == 0 || offer->operand_count > 1)
		offer_files(offer);
	else if (strcmp(offer->operands[0], "ssh") == 0)
		offer_hosts(offer);
	else
		offer_each(offer, "ls stat mkdir rm mv cp");
}

static bool is_given(const struct offer *offer, const char *name_and_equals)
{
	for (int i = 1; i < offer->operand_count; i++)
		if (text_starts_with(offer->operands[i], name_and_equals))
			return true;
	return false;
}

static void offer_argument(struct offer *offer, const struct field *field)
{
	char name[NAME_MAX];

	snprintf(name, sizeof(name), "%s=", field->name);
	if (!field->description || is_given(offer, name))
		return;
	if (!text_starts_with(offer->word, name)) {
		offer_word(offer, name, field->description);
		return;
	}
	offer->typed = offer->word + strlen(name);
	if (field->type == FIELD_FLAG)
		offer_each(offer, "true false");
	else if (strcmp(field->name, "host") == 0)
		offer_hosts(offer);
	else if (strcmp(field->name, "local_path") == 0)
		offer_files(offer);
	offer->typed = offer->word;
}

void offer_tools(struct offer *offer)
{
	const struct signature *tool;

	if (offer->operand_count == 0) {
		for (size_t i = 0; (tool = tools_at(i)); i++)
			offer_word(offer, tool->name, tool->title);
	} else if ((tool = tools_find(offer->operands[0]))) {
		for (const struct field *field = tool->arguments; field->name; field++)
			offer_argument(offer, field);
	}
}

void offer_clients(struct offer *offer)
{
	offer_each(offer, "claude codex gemini opencode dsh git policy");
}

void offer_shells(struct offer *offer)
{
	offer_each(offer, "sh bash zsh fish");
}
