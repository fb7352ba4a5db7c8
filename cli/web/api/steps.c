// SPDX-License-Identifier: MIT
// The timeline: a page of steps, newest or largest first, with repeats folded into one row.
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "cli/web/subject.h"
#include "common/hash.h"
#include "common/map.h"

#include <ctype.h>
#include <stdlib.h>

// A repeat joins its like among this many rows, so that edit, test, edit, test makes two.
#define FOLD_REACH 4

struct step_row {
	cJSON *object; // of its newest step
	uint64_t likeness, count, oldest, size;
};

struct step_page {
	const char *root;
	const char *text, *class, *like; // each may be NULL
	char *project;
	uint64_t after;
	bool by_size, folds;
	struct step_row *rows; // with room for one more than the limit
	size_t count, limit;
	size_t first_foldable; // rows before it belong to another run or turn
	uint64_t run, turn;    // of the step in hand
	char *prompt;
	uint64_t next;
};

static uint64_t hash_but_digits(uint64_t hash, const char *text)
{
	for (; *text; text++)
		if (!isdigit((unsigned char)*text))
			hash = hash_number(hash, (unsigned char)*text);
	return hash;
}

// Steps are alike if the same command, numbers aside, had the same kind of effect. A removal is
// like another only at a like path, or an accident could hide among them.
static uint64_t likeness_of(const struct step *step)
{
	const struct change_tally *tally = &step->tally;
	const uint64_t
		traits[] = { tally->removed > 0,  tally->removed > 1,  tally->directories > 0,
			     tally->moved > 0,    tally->not_kept > 0, tally->effects > 0,
			     step->undone_by > 0, step->partly_undone, step->class };
	uint64_t hash = hash_but_digits(HASH_START, step->command);

	for (size_t i = 0; i < COUNT_OF(traits); i++)
		hash = hash_number(hash, traits[i]);
	return tally->removed + tally->directories > 0 ? hash_but_digits(hash, step->path) : hash;
}

static bool contains(const char *text, const char *part)
{
	return text && strcasestr(text, part);
}

// A script's step is found by the commands that it ran, too.
static bool has_text(const struct step_page *page, const struct step *step)
{
	bool found = contains(step->command, page->text) || contains(step->label, page->text) ||
		     contains(page->prompt, page->text) ||
		     (!step->label && contains(step->path, page->text));

	for (size_t i = 0; i < step->operation_count && !found && !step->label; i++) {
		struct operation *operation =
			operation_load_header(page->root, step->operations[i]);

		found = operation && contains(operation->header.command, page->text);
		operation_free(operation);
	}
	return found;
}

static bool passes(const struct step_page *page, const struct step *step)
{
	char word[ID_SIZE];

	if (step->is_turn || (step->label && page->by_size))
		return false;
	if (page->project && strcmp(*step->project ? step->project : step->cwd, page->project) != 0)
		return false;
	if (page->class && !step->label && strcmp(class_name(step->class), page->class) != 0)
		return false;
	if (page->like && strcmp(id_format(word, likeness_of(step)), page->like) != 0)
		return false;
	return !page->text || has_text(page, step);
}

static void follow_turn(struct step_page *page, const struct step *step)
{
	if (step->run != page->run || step->turn != page->turn)
		page->first_foldable = page->count;
	if (step->turn != page->turn) {
		free(page->prompt);
		page->prompt = subject_find_prompt(page->root, step->turn);
	}
	page->run = step->run;
	page->turn = step->turn;
}

static bool fold(struct step_page *page, const struct step *step)
{
	uint64_t likeness = likeness_of(step);

	for (size_t i = page->count; i-- > page->first_foldable && page->count - i <= FOLD_REACH;) {
		struct step_row *row = &page->rows[i];

		if (row->likeness == likeness) {
			row->count++;
			row->oldest = step->id;
			row->size += step->tally.size;
			return true;
		}
	}
	return false;
}

static void insert_row(struct step_page *page, const struct step *step, size_t at)
{
	cJSON *object = subject_step_json(step);

	cJSON_DeleteItemFromObjectCaseSensitive(object, "operations");
	if (page->prompt)
		json_add_name(object, "prompt", page->prompt);
	memmove(&page->rows[at + 1], &page->rows[at], (page->count++ - at) * sizeof(*page->rows));
	page->rows[at] =
		(struct step_row){ object, likeness_of(step), 1, step->id, step->tally.size };
}

static void rank_by_size(struct step_page *page, const struct step *step)
{
	size_t at = page->count;

	while (at > 0 && page->rows[at - 1].size < step->tally.size)
		at--;
	if (at < page->limit)
		insert_row(page, step, at);
	if (page->count > page->limit)
		cJSON_Delete(page->rows[--page->count].object);
}

static int add_step(const struct step *step, void *context)
{
	struct step_page *page = context;
	bool stands_alone = step->label || step->is_undo;

	if (step->id < page->after)
		return 1;
	follow_turn(page, step);
	if (!passes(page, step) || (page->folds && !stands_alone && fold(page, step)))
		return 0;
	if (page->by_size) {
		rank_by_size(page, step);
		return 0;
	}
	if (page->count == page->limit) {
		page->next = step->id + 1;
		return 1;
	}
	insert_row(page, step, page->count);
	if (stands_alone)
		page->first_foldable = page->count;
	return 0;
}

static cJSON *page_json(const struct step_page *page)
{
	cJSON *reply = cJSON_CreateObject(), *steps = cJSON_AddArrayToObject(reply, "steps");

	for (const struct step_row *row = page->rows; row < page->rows + page->count; row++) {
		json_add_count(row->object, "repeats", row->count);
		json_add_count(row->object, "total_size", row->size);
		json_add_id(row->object, "oldest", row->oldest, 0);
		json_add_id(row->object, "like", row->likeness, 0);
		cJSON_AddItemToArray(steps, row->object);
	}
	json_add_id(reply, "next", page->next, 0);
	return reply;
}

cJSON *api_steps(struct api_request *request)
{
	struct step_page page = { request->service->root, request_text(request, "text"),
				  request_text(request, "class"),
				  .like = request_text(request, "like") };
	struct step_query query = { .all = !page.class ||
					   strcmp(page.class, class_name(CLASS_WORK)) != 0 };
	cJSON *reply = NULL;

	if (request_id(request, "before", &query.before) &&
	    request_id(request, "oldest", &page.after) && request_id(request, "run", &query.run) &&
	    request_switch(request, "by_size", &page.by_size) &&
	    request_limit(request, &page.limit) && item_read_key(request, &page.project))
		page.rows = calloc(page.limit + 1, sizeof(*page.rows));
	if (page.rows) {
		page.folds = !page.by_size && !page.like;
		trash_each_step(page.root, &query, add_step, &page, &request->fault);
		reply = page_json(&page);
	}
	free(page.rows);
	free(page.project);
	free(page.prompt);
	return reply;
}

struct project_list {
	struct map seen;
	cJSON *projects;
};

static int add_project(struct operation *operation, void *context)
{
	const struct header *header = &operation->header;
	const char *path = *header->project ? header->project : header->cwd;
	struct project_list *list = context;
	cJSON *project;

	if (*path != '/' || map_get(&list->seen, hash_of_string(path)))
		return 0;
	project = cJSON_CreateObject();
	json_add_name(project, "path", path);
	item_add_key(project, path);
	cJSON_AddItemToArray(list->projects, project);
	return map_set(&list->seen, hash_of_string(path), 1);
}

// Those of the operations after an id, so that the page reads each operation once.
cJSON *api_projects(struct api_request *request)
{
	cJSON *reply = cJSON_CreateObject();
	struct project_list list = { .projects = cJSON_AddArrayToObject(reply, "projects") };
	struct query query = { 0 };
	uint64_t newest = 0;

	if (request_id(request, "after", &query.after) &&
	    trash_count(request->service->root, &(size_t){ 0 }, &newest, &request->fault) == 0)
		trash_each_operation(request->service->root, &query, add_project, &list,
				     &request->fault);
	json_add_id(reply, "newest", newest, 0);
	map_clear(&list.seen);
	return reply;
}
