// SPDX-License-Identifier: MIT
// A plan as the user is shown it.
#include "common/shown.h"
#include "policy/gate/storage/plan.h"

#include <stdlib.h>

#define MOST_NAMED 3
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

// With no step, the plan's own.
static char *source_of(const struct storage_plan *plan, const struct plan_step *step)
{
	const char *path = step ? step->source.path : plan->from.path;

	return name_on(plan, step ? plan_source_site(plan, step) : &plan->from, path ? path : "");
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

static const struct plan_step *only_step(const struct storage_plan *plan)
{
	return plan->of_directory || plan->count != 1 ? NULL : plan->steps;
}

static struct storage_plan add_up(const struct storage_plan *plans, size_t count)
{
	struct storage_plan sum = { .action = plans->action };

	for (const struct storage_plan *plan = plans; plan < plans + count; plan++) {
		sum.count += plan->count;
		sum.files += plan->files;
		sum.bytes += plan->bytes;
		sum.replaced += plan->replaced;
		sum.extras += plan->extras;
		sum.victims += plan->victims;
		sum.unkept += plan->unkept;
		sum.over_limit += plan->over_limit;
		sum.versioned |= plan->versioned;
	}
	return sum;
}

typedef char *step_name(const struct storage_plan *plan, const struct plan_step *step);

// The directory that holds what every plan names on one side; "" if there is none.
static char *common_directory(const struct storage_plan *plans, size_t count, step_name *name_of)
{
	char *common = name_of(plans, only_step(plans));
	size_t length = common ? strlen(common) : 0;

	for (size_t i = 1; common && i < count; i++) {
		char *name = name_of(&plans[i], only_step(&plans[i]));

		while (length > 0 && (!name || strncmp(name, common, length) != 0))
			length--;
		free(name);
	}
	while (length > 0 && common[length - 1] != '/')
		length--;
	if (common)
		common[length] = '\0';
	return common;
}

static void write_batch_route(FILE *out, const struct storage_plan *plans, size_t count)
{
	char *source = common_directory(plans, count, source_of),
	     *target = common_directory(plans, count, target_of);

	fputs(shown_count(count, "path"), out);
	if (source && *source)
		fprintf(out, " in %s", shown(source));
	if (target && *target)
		fprintf(out, " %s %s", source ? "to" : "in", shown(target));
	free(source);
	free(target);
}

char *plan_summary(const struct storage_plan *plans, size_t count)
{
	const struct plan_step *only = count == 1 ? only_step(plans) : NULL;
	const struct storage_plan sum = add_up(plans, count);
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		return NULL;
	fprintf(out, "%s ", plans->sync ? "sync" : rules_action_name(sum.action));
	if (count == 1)
		write_route(out, source_of(plans, only), target_of(plans, only));
	else
		write_batch_route(out, plans, count);
	if (only)
		fprintf(out, " (%s)", shown_size(sum.bytes));
	else if (sum.action != ACTION_MKDIR)
		fprintf(out, " (%s, %s)", shown_count(sum.files, "file"), shown_size(sum.bytes));
	if (sum.replaced > 0)
		fprintf(out, ", replacing %s",
			only ? "the file that is there" : shown_count(sum.replaced, "file"));
	if (sum.extras > 0)
		fprintf(out, ", deleting %s", shown_count(sum.extras, "file"));
	fclose(out);
	return text;
}

static void write_unkept(FILE *out, const struct storage_plan *plans, size_t count, uint64_t total)
{
	uint64_t named = 0;

	for (const struct storage_plan *plan = plans; plan < plans + count; plan++) {
		for (size_t i = 0; i < plan->count && named < MOST_NAMED; i++) {
			struct site *site;
			const struct storage_entry *victim =
				plan_victim(plan, &plan->steps[i], &site);

			if (victim && plan->steps[i].unkept)
				fprintf(out, "%s%s (%s)", named++ ? ", " : "",
					site_shown(site, victim->path),
					victim->link ? "a link" : shown_size(victim->size));
		}
	}
	if (total > named)
		fprintf(out, " and %s", shown_count(total - named, "other file"));
}

char *plan_undo_words(const struct storage_plan *plans, size_t count)
{
	const struct storage_plan sum = add_up(plans, count);
	char *text = NULL;
	size_t length;
	FILE *out;

	if (sum.unkept == 0 && sum.versioned)
		return strdup("This can be undone: the bucket keeps the old versions.");
	if (sum.unkept == 0 && sum.victims + sum.replaced + sum.extras > 0)
		return strdup("This can be undone: the old bytes are kept in the trash.");
	if (sum.unkept == 0)
		return strdup("This can be undone.");
	out = open_memstream(&text, &length);
	if (!out)
		return NULL;
	fprintf(out, "This cannot be undone%s: ", sum.unkept < sum.victims ? " in full" : "");
	if (sum.over_limit > 0)
		fprintf(out, "it destroys more than keep_limit (%s). ",
			shown_size(plans->request->config->remote.keep_limit));
	else
		fputs("a link on the server cannot be kept. ", out);
	fputs("Not kept: ", out);
	write_unkept(out, plans, count, sum.unkept);
	fputc('.', out);
	fclose(out);
	return text;
}

static void add_detail(cJSON *lines, const struct storage_plan *plan, const struct plan_step *step)
{
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		return;
	if (step->action != plan->action)
		fprintf(out, "%s ", rules_action_name(step->action));
	write_route(out, source_of(plan, step), target_of(plan, step));
	if (!step->source.directory)
		fprintf(out, " (%s)%s%s", shown_size(step->source.size),
			step->replaced.path ? ", replacing" : "", step->unkept ? ", NOT KEPT" : "");
	fclose(out);
	cJSON_AddItemToArray(lines, cJSON_CreateString(text));
	free(text);
}

static bool is_listed(const struct plan_step *step)
{
	return !step->implied && !(step->stays && step->action == ACTION_DELETE);
}

cJSON *plan_details(const struct storage_plan *plans, size_t count)
{
	cJSON *lines = cJSON_CreateArray();

	// The summary of one file says it all.
	if (count == 1 && (!plans->of_directory || plans->action == ACTION_MKDIR) &&
	    plans->count <= 1)
		return lines;
	for (const struct storage_plan *plan = plans; plan < plans + count; plan++)
		for (size_t i = 0; i < plan->count; i++)
			if (is_listed(&plan->steps[i]))
				add_detail(lines, plan, &plan->steps[i]);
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

	for (size_t i = 0, listed = 0; i < plan->count; i++) {
		const struct plan_step *step = &plan->steps[i];
		cJSON *item;

		if (!is_listed(step))
			continue;
		// What is lost for good is always named.
		if (listed++ >= MOST_ITEMS && !step->unkept)
			continue;
		item = wire_append(items);
		cJSON_AddStringToObject(item, "action", rules_action_name(step->action));
		add_name(item, "source", source_of(plan, step));
		add_name(item, "destination", target_of(plan, step));
		cJSON_AddStringToObject(item, "type",
					step->source.directory ? "directory" : "file");
		cJSON_AddNumberToObject(item, "size",
					step->source.directory ? 0 : (double)step->source.size);
		cJSON_AddBoolToObject(item, "replaces",
				      step->replaced.path && !step->replaced.directory);
		if (step->unkept)
			cJSON_AddFalseToObject(item, "kept");
	}
	return items;
}
