// SPDX-License-Identifier: MIT
// Unlike the s3 command, a stock client names exact keys: "a" never means the directory "a/".
#include "backends/http/object.h"
#include "policy/gate/endpoint/call.h"

#include <stdlib.h>

void call_begin_plan(struct s3_call *call, struct storage_plan *plan, enum action action)
{
	plan_begin(plan, &call->request, action);
	plan->overwrite = true;
}

int call_permit(struct storage_plan *plan, struct site *site, const char *key, enum reach reach)
{
	bool automatic = true;

	if (site_permit(site, key, plan->action, reach, &automatic) < 0)
		return -1;
	plan->automatic &= automatic;
	return 0;
}

int call_look(struct site *site, const char *key, struct storage_entry *entry, struct fault *fault)
{
	if (site_look(site, key, entry, fault) < 0)
		return -1;
	// Only a marker has a time.
	if (entry->directory && (!site_is_directory(key) || entry->mtime == 0))
		storage_entry_clear(entry);
	return 0;
}

int call_look_for_write(struct site *site, struct storage_entry *entry, struct fault *fault)
{
	struct http_object object;
	struct http_task task;
	struct lease lease;

	if (site_lease(site, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	task = http_task(lease.storage, &lease.call, site->path);
	if (lease_end(&lease, http_finish(&task, http_look(&task, site->path, &object, NULL))) == 0)
		return call_look(site, site->path, entry, fault);
	// Keys that may only write cannot look. What was not seen is never replaced.
	if (fault->code != FAULT_NOT_FOUND && fault->code != FAULT_PERMISSION)
		return site_blame(site, NULL, site->path, fault);
	fault->code = FAULT_NONE;
	return 0;
}

// `condition` is "*", or an ETag with or without its quotes.
static bool matches(const char *condition, const struct storage_entry *there)
{
	condition += *condition == '"';
	if (!there->path || strcmp(condition, "*") == 0)
		return there->path;
	return there->etag && text_starts_with(condition, there->etag) &&
	       strcspn(condition, "\"") == strlen(there->etag);
}

int call_check_conditions(struct s3_call *call, const struct site *site,
			  const struct storage_entry *there)
{
	const char *wanted = head_header(&call->head, "if-match");
	const char *unwanted = head_header(&call->head, "if-none-match");

	if ((!wanted || matches(wanted, there)) && (!unwanted || !matches(unwanted, there)))
		return 0;
	return refuse(&call->refusal, S3_PRECONDITION_FAILED,
		      "%s does not meet the request's condition, so it was left",
		      site_shown(site, site->path));
}

bool call_must_ask(const struct storage_plan *plan)
{
	return !plan->automatic;
}

int call_approve(struct storage_plan *plan, plan_filler *fill, void *context)
{
	const struct storage_plan empty = { plan->request,     .action = plan->action,
					    .overwrite = true, .automatic = plan->automatic,
					    .blob = -1,        .write = plan->write };
	enum consent consent = CONSENT_STALE;
	int64_t deadline = 0;

	while (consent == CONSENT_STALE) {
		struct site from = plan->from, to = plan->to;

		plan->from = plan->to = (struct site){ 0 };
		plan_clear(plan);
		*plan = empty;
		plan->from = from;
		plan->to = to;
		if (fill(plan, context) < 0 || plan_count(plan, NULL) < 0)
			return -1;
		if (plan->automatic)
			plan->request->verdict = "auto";
		if (plan->automatic || plan->count == 0)
			return 0;
		if (deadline == 0)
			deadline = consent_deadline(plan->request);
		consent = plan_seek(plan, 1, deadline);
	}
	return consent == CONSENT_GIVEN ? 0 : -1;
}
