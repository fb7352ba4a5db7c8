// SPDX-License-Identifier: MIT
// A plan as the user is shown it.
#include "common/shown.h"
#include "policy/gate/storage/plan.h"

#include <stdlib.h>

#define MOST_DETAILS 20
#define MOST_ITEMS 1000

// To be freed. NULL where the plan has no such side.
static char *name_on(const struct storage_plan *plan, const struct site *site, const char *path)
{
	const char *slash = *path && plan->local && !text_ends_with(plan->local, "/") ? "/" : "";
	char *name;

	if (site->section)
		return site_url(site, path);
	if (!plan->local)
		return NULL;
	if (strcmp(plan->local, "-") == 0)
		return strdup(site == &plan->from ? "standard input" : "standard output");
	return asprintf(&name, "%s%s%s", plan->local, slash, path) < 0 ? NULL : name;
}

static char *source_of(const struct storage_plan *plan, const struct plan_step *step)
{
	return name_on(plan, &plan->from,
		       step              ? step->source.path ? step->source.path : ""
		       : plan->from.path ? plan->from.path
					 : "");
}

static char *target_of(const struct storage_plan *plan, const struct plan_step *step)
{
	if (step && !step->target)
		return NULL;
	return name_on(plan, &plan->to, step ? step->target : plan->to.path ? plan->to.path : "");
}

// Frees both names.
static void write_route(FILE *out, char *source, char *target)
{
	fprintf(out, "%s%s%s", source ? shown(source) : "", source && target ? " to " : "",
		target ? shown(target) : "");
	free(source);
	free(target);
}

char *plan_summary(const struct storage_plan *plan)
{
	const struct plan_step *only = plan->of_directory || plan->count == 0 ? NULL : plan->steps;
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		return NULL;
	fprintf(out, "%s ", rules_action_name(plan->action));
	write_route(out, source_of(plan, only), target_of(plan, only));
	if (only)
		fprintf(out, " (%s)", shown_size(plan->bytes));
	else if (plan->action != ACTION_MKDIR)
		fprintf(out, " (%s, %s)", shown_count(plan->files, "file"),
			shown_size(plan->bytes));
	if (plan->replaced > 0)
		fprintf(out, ", replacing %s",
			only ? "the file that is there" : shown_count(plan->replaced, "file"));
	fclose(out);
	return text;
}

char *plan_undo_words(const struct storage_plan *plan)
{
	char *words;

	if (plan->over_limit)
		return asprintf(
			       &words,
			       "This cannot be undone: the %s that it destroys is over keep_limit (%s).",
			       shown_size(plan->victim_bytes),
			       shown_size(plan->request->config->remote.keep_limit)) < 0
			       ? NULL
			       : words;
	if (!plan->undoable)
		return strdup(
			"This cannot be undone in full: a link on the server cannot be kept.");
	if (plan->victims > 0 || plan->replaced > 0)
		return strdup("This can be undone: the old bytes are kept in the trash.");
	if (plan->action == ACTION_MOVE || plan->action == ACTION_DELETE)
		return strdup("This can be undone.");
	return strdup("Nothing is destroyed, so there is nothing to undo.");
}

enum consent plan_ask(const struct storage_plan *plan, const char *digest, cJSON *details,
		      int64_t deadline)
{
	char *summary = plan_summary(plan), *undo = plan_undo_words(plan);
	const struct question question = { digest, summary, undo, plan->undoable, details };
	enum consent consent = CONSENT_REFUSED;

	if (summary && undo)
		consent = consent_seek(plan->request, &question, deadline);
	else
		fault_errno(&plan->request->fault, "cannot describe the request");
	cJSON_Delete(details);
	free(summary);
	free(undo);
	return consent;
}

cJSON *plan_details(const struct storage_plan *plan)
{
	cJSON *lines = cJSON_CreateArray();
	size_t listed = 0;

	for (size_t i = 0; plan->of_directory && plan->action != ACTION_MKDIR && i < plan->count;
	     i++) {
		const struct plan_step *step = &plan->steps[i];
		char *text = NULL;
		size_t length;
		FILE *out;

		if (step->implied)
			continue;
		out = open_memstream(&text, &length);
		if (!out)
			break;
		if (listed++ == MOST_DETAILS) {
			fprintf(out, "and %zu more", plan->count - i);
			i = plan->count;
		} else {
			write_route(out, source_of(plan, step), target_of(plan, step));
			if (!step->source.directory)
				fprintf(out, " (%s)%s", shown_size(step->source.size),
					step->replaced.path ? ", replacing" : "");
		}
		fclose(out);
		cJSON_AddItemToArray(lines, cJSON_CreateString(text));
		free(text);
	}
	return lines;
}

static void add_name(cJSON *item, const char *key, char *name)
{
	if (name)
		cJSON_AddStringToObject(item, key, name);
	free(name);
}

cJSON *plan_items(const struct storage_plan *plan)
{
	cJSON *items = cJSON_CreateArray();

	for (size_t i = 0, listed = 0; i < plan->count && listed < MOST_ITEMS; i++) {
		const struct plan_step *step = &plan->steps[i];
		cJSON *item;

		if (step->implied)
			continue;
		item = wire_append(items);
		listed++;
		add_name(item, "source", source_of(plan, step));
		add_name(item, "destination", target_of(plan, step));
		cJSON_AddStringToObject(item, "type",
					step->source.directory ? "directory" : "file");
		cJSON_AddNumberToObject(item, "size",
					step->source.directory ? 0 : (double)step->source.size);
		cJSON_AddBoolToObject(item, "replaces",
				      step->replaced.path && !step->replaced.directory);
	}
	return items;
}
