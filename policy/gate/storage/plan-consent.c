// SPDX-License-Identifier: MIT
// Puts the plans of one command to the user, as one question.
#include "common/hash.h"
#include "policy/gate/storage/plan.h"

#include <stdlib.h>

// The innermost directory that holds the site's path and all that the plan touches there.
static char *directory_url(const struct storage_plan *plan, const struct site *site)
{
	char *path = strdup(site->path), *url = NULL;
	size_t length = strlen(site->path);

	for (size_t i = 0; i < plan->count; i++) {
		const struct plan_step *step = &plan->steps[i];
		const char *touched =
			plan_source_site(plan, step) == site ? step->source.path : step->target;

		while (touched && strncmp(touched, site->path, length) != 0)
			length--;
	}
	while (length > 0 && site->path[length - 1] != '/')
		length--;
	if (path) {
		path[length] = '\0';
		url = site_url(site, path);
	}
	free(path);
	return url;
}

static bool add_scope(cJSON *scopes, enum action action, const struct storage_plan *plan,
		      const struct site *site)
{
	char *directory = directory_url(plan, site), *section = site_url(site, "");
	cJSON *scope = request_message("action", rules_action_name(action));
	bool whole = cJSON_AddStringToObject(scope, "directory", directory) &&
		     cJSON_AddStringToObject(scope, "section", section);
	const cJSON *known;

	free(directory);
	free(section);
	cJSON_ArrayForEach (known, scopes) {
		if (cJSON_Compare(known, scope, true)) {
			cJSON_Delete(scope);
			return whole;
		}
	}
	return cJSON_AddItemToArray(scopes, scope) && whole;
}

static bool add_scopes(cJSON *scopes, const struct storage_plan *plan)
{
	// A plan that was built by hand may not have asked the rules through its own sites.
	bool unknown = !plan->from.needs_approval && !plan->to.needs_approval;
	bool to = plan->to.section && (unknown || plan->to.needs_approval);

	if (plan->from.section && (unknown || plan->from.needs_approval) &&
	    !add_scope(scopes, plan->action, plan, &plan->from))
		return false;
	if (to && plan->count > plan->extras && !add_scope(scopes, plan->action, plan, &plan->to))
		return false;
	return !to || plan->extras == 0 || add_scope(scopes, ACTION_DELETE, plan, &plan->to);
}

static uint64_t add_to_hash(uint64_t hash, const char *string)
{
	return string ? hash_bytes(hash, string, strlen(string) + 1) : hash;
}

static uint64_t add_subject(uint64_t hash, const struct storage_plan *plan)
{
	const struct site *sites[] = { &plan->from, &plan->to };

	hash = add_to_hash(hash, rules_action_name(plan->action));
	hash = add_to_hash(hash, plan->local);
	for (size_t i = 0; i < COUNT_OF(sites); i++) {
		hash = add_to_hash(hash, sites[i]->section ? sites[i]->section->name : "");
		hash = add_to_hash(hash, sites[i]->path);
	}
	// With other filters or options it is a narrower or a wider change, and another question.
	for (size_t i = 0; i < plan->count && (plan->filters || plan->sync); i++)
		hash = add_to_hash(hash, plan->steps[i].source.path);
	return hash;
}

// Returns the scopes, to be freed.
static cJSON *begin_question(struct question *question, const struct storage_plan *plans,
			     size_t count)
{
	cJSON *scopes = cJSON_CreateArray();
	bool whole = true;

	*question = (struct question){ .undoable = true, .subject = HASH_START };
	for (size_t i = 0; i < count; i++) {
		question->undoable &= plans[i].undoable;
		question->subject = add_subject(question->subject, &plans[i]);
		if (!plans[i].automatic && !add_scopes(scopes, &plans[i]))
			whole = false;
	}
	question->scopes = whole ? scopes : NULL;
	return scopes;
}

int plan_recall(const struct storage_plan *plans, size_t count)
{
	struct question question;
	cJSON *scopes = begin_question(&question, plans, count);
	int result = consent_recall(plans->request, &question);

	cJSON_Delete(scopes);
	return result;
}

static enum consent ask(const struct storage_plan *plans, size_t count, const char *digest,
			cJSON *details, int64_t deadline)
{
	char *summary = plan_summary(plans, count), *undo = plan_undo_words(plans, count);
	enum consent consent = CONSENT_REFUSED;
	struct question question;
	cJSON *scopes = begin_question(&question, plans, count);

	question.digest = digest;
	question.summary = summary;
	question.undo = undo;
	question.details = details;
	if (summary && undo)
		consent = consent_seek(plans->request, &question, deadline);
	else
		fault_errno(&plans->request->fault, "cannot describe the request");
	cJSON_Delete(scopes);
	cJSON_Delete(details);
	free(summary);
	free(undo);
	return consent;
}

enum consent plan_ask(const struct storage_plan *plan, const char *digest, cJSON *details,
		      int64_t deadline)
{
	return ask(plan, 1, digest, details, deadline);
}

enum consent plan_seek(struct storage_plan *plans, size_t count, int64_t deadline)
{
	// First, since a digest reads every local file.
	int known = plan_recall(plans, count), result = 0;
	char text[DIGEST_TEXT_SIZE] = "";
	struct digest *digest;

	if (known != 0)
		return known > 0 ? CONSENT_GIVEN : CONSENT_REFUSED;
	digest = digest_new();
	for (size_t i = 0; i < count && result == 0; i++) {
		result = plan_digest(&plans[i], text);
		digest_add_string(digest, text);
	}
	if (digest_end(digest, text, &plans->request->fault) < 0 || result < 0)
		return CONSENT_REFUSED;
	return ask(plans, count, text, plan_details(plans, count), deadline);
}
