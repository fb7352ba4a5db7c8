// SPDX-License-Identifier: MIT
#include "cli/web/subject.h"

#include "cli/output/history.h"
#include "cli/web/item.h"

#include <stdlib.h>

static const struct {
	const char *argument;
	enum span_kind kind;
} kinds[] = {
	{ "op", SPAN_IDS },
	{ "run", SPAN_RUN },
	{ "turn", SPAN_TURN },
	{ "since", SPAN_SINCE },
};

static int copy_directory(const struct step *step, void *context)
{
	char **directory = context;

	*directory = strdup(*step->project ? step->project : step->cwd);
	return *directory ? 1 : -1;
}

// Going back takes the step's own project back, and leaves the others alone.
static bool find_directory(struct subject *subject, struct api_request *request)
{
	const struct step_query query = { .id = subject->span.id };

	if (trash_each_step(request->service->root, &query, copy_directory, &subject->directory,
			    &request->fault) == 0)
		request_fail(request, FAULT_NOT_FOUND, "this step is no longer in the trash");
	subject->span.directory = subject->directory;
	return !request->fault.code;
}

static bool read_span(struct subject *subject, struct api_request *request)
{
	struct span *span = &subject->span;
	size_t named = 0;

	*span = (struct span){ .kind = SPAN_RUN };
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		uint64_t id = 0;

		if (!request_id(request, kinds[i].argument, &id))
			return false;
		if (id) {
			*span = (struct span){ kinds[i].kind, .id = id };
			named++;
		}
	}
	if (named > 1 || (named == 0 && !subject->may_be_latest)) {
		request_fail(request, FAULT_USAGE, "give either op or run");
		return false;
	}
	if (span->kind == SPAN_IDS) {
		subject->op = span->id;
		*span = (struct span){ SPAN_IDS, &subject->op, .id_count = 1 };
	}
	if (!request_id(request, "newest", &span->newest) ||
	    !item_read_key(request, &subject->path))
		return false;
	span->paths = &subject->path;
	span->path_count = subject->path != NULL;
	return span->kind != SPAN_SINCE || find_directory(subject, request);
}

bool subject_plan(struct subject *subject, struct api_request *request, enum plan_flags flags)
{
	if (!subject->plan && !read_span(subject, request))
		return false;
	plan_free(subject->plan);
	subject->plan = trash_plan(&request->service->context->settings, &subject->span, flags,
				   &request->fault);
	return subject->plan;
}

void subject_close(struct subject *subject)
{
	plan_free(subject->plan);
	free(subject->path);
	free(subject->directory);
}

cJSON *subject_step_json(const struct step *step)
{
	cJSON *object = history_step_json(step);

	json_add_name(object, "project", *step->project ? step->project : step->cwd);
	json_add_count(object, "effects", step->tally.effects);
	json_add_count(object, "altered", step->tally.altered);
	cJSON_AddBoolToObject(object, "partly_undone", step->partly_undone);
	return object;
}

static int take_step(const struct step *step, void *object)
{
	*(cJSON **)object = subject_step_json(step);
	return 1;
}

cJSON *subject_find_step(const char *root, uint64_t id)
{
	cJSON *object = NULL;

	trash_each_step(root, &(struct step_query){ .id = id }, take_step, &object,
			&(struct fault){ 0 });
	return object;
}

static int copy_label(const struct step *step, void *label)
{
	*(char **)label = step->is_turn && step->label ? strdup(step->label) : NULL;
	return 1;
}

char *subject_find_prompt(const char *root, uint64_t turn)
{
	char *prompt = NULL;

	if (turn)
		trash_each_step(root, &(struct step_query){ .id = turn, .newest = turn },
				copy_label, &prompt, &(struct fault){ 0 });
	return prompt;
}

cJSON *subject_change_json(const struct change *change)
{
	cJSON *object = history_change_json(change);

	json_add_id(object, "ref", change->op, change->number);
	item_add_key(object, change->path);
	cJSON_AddBoolToObject(object, "remote", change->remote);
	cJSON_AddBoolToObject(object, "repository", change->kind == CHANGE_REPOSITORY);
	return object;
}
